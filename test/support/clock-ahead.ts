/** Options that start a server or command with its wall clock ahead, so that no test waits for a deadline. */
export function clockAhead(seconds) {
  const shift = `const now = Date.now; Date.now = () => now() + ${seconds * 1000};`;
  return { nodeArgs: ['--import', `data:text/javascript,${encodeURIComponent(shift)}`] };
}
