/**
 * Makes a connect token, and gives what `token create` prints: `token` is the bearer. `flags` are that command's,
 * such as `['--read-only']` or `['--budget', '0.5 ETH']`. A home with an operator needs `SIGNED` as `options`.
 */
export const connectToken = (home, name = 'agent', flags = [], options = {}) =>
  home.json(['token', 'create', name, ...flags], options);
