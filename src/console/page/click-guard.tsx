import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** Long enough to see that something else is now under the pointer. */
const HOLD_MS = 1000;
const MEASURE_MS = 100;

function placeOf(element: Element) {
  const { top, left } = element.getBoundingClientRect();
  return {
    onScreen: `${Math.round(left)} ${Math.round(top)}`,
    // The height is here because a page that shrinks scrolls by itself.
    inPage: `${Math.round(left + scrollX)} ${Math.round(top + scrollY)} ${document.documentElement.scrollHeight}`,
  };
}

/** Ignores clicks just after its buttons appear or move, since those were aimed at whatever was there before. */
export function ClickGuard(props: { class?: string; children: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  const place = useRef<ReturnType<typeof placeOf>>(undefined);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  const [isHeld, setHeld] = useState(true);

  function measure() {
    if (!element.current) return;
    const [before, now] = [place.current, placeOf(element.current)];
    place.current = now;
    // If only its place on screen has changed, the operator scrolled.
    if (now.onScreen === before?.onScreen || now.inPage === before?.inPage) return;
    setHeld(true);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = undefined;
      setHeld(false);
    }, HOLD_MS);
  }

  useLayoutEffect(measure);
  // Things also move with no render, as when the window is resized or another card is unfolded.
  useLayoutEffect(() => {
    const interval = setInterval(measure, MEASURE_MS);
    return () => clearInterval(interval);
  }, []);

  function onClickCapture(event: MouseEvent) {
    measure();
    // `detail` counts clicks. A key gives 0, and follows the focus, which no move changes.
    // A second click may have been aimed at a dialog that has closed.
    if (event.detail > 1 || (event.detail === 1 && timer.current !== undefined)) event.stopPropagation();
  }

  return (
    <div ref={element} class={props.class} data-held={isHeld || undefined} onClickCapture={onClickCapture}>
      {props.children}
    </div>
  );
}
