/** The manual's blocks that no test runs or parses: the page, how the block begins, and why. */
export const NOT_RUN = [
  ['docs/getting-started.md', 'curl -fsSL', "It installs gno's own programs from the network."],
];

export const whyNotRun = ({ page, body }) =>
  NOT_RUN.find(([its, start]) => its === page && body.startsWith(start))?.[2];
