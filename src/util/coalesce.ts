/** Never runs `work` twice at once. Callers who arrive during a run share the next, which sees their changes. */
export function coalesce(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | undefined;
  let next: Promise<void> | undefined;
  const again = () => {
    next = undefined;
    return run();
  };
  const run = (): Promise<void> => {
    if (running) {
      next ??= running.then(again, again);
      return next;
    }
    running = work().finally(() => {
      running = undefined;
    });
    return running;
  };
  return run;
}
