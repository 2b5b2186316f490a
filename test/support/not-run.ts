/** The manual's blocks that no test runs or parses: the page, how the block begins, and why. */
export const NOT_RUN = [
  [
    'README.md',
    'npm install -g',
    'The package suite runs the install, and the clients suite answers init in a terminal.',
  ],
  ['README.md', 'npm ci', 'CI itself installs and tests, and the demo is run for its output.'],
  ['docs/clients.md', 'docker build', 'It needs Docker.'],
  ['docs/concepts.md', 'simulated ──▶', 'It is a drawing.'],
  ['docs/console.md', 'scrape_configs', "It is Prometheus's configuration."],
  ['docs/getting-started.md', 'curl -fsSL', "It installs gno's own programs from the network."],
  ['docs/operating.md', 'agent ALL=', 'It needs sudo and a second user.'],
  ['docs/operating.md', '{ "command": "sudo"', 'It needs sudo and a second user.'],
  ['docs/serving.md', 'HMAC-SHA256', 'It is a formula.'],
  [
    'docs/serving.md',
    'waybill serve --host',
    'It listens beyond loopback. The clients suite uses its flags on loopback.',
  ],
  [
    'docs/signers.md',
    'npm install -g @aws-sdk',
    'It needs AWS. The signers suite runs the command against a stand-in.',
  ],
  ['docs/signers.md', 'npm install -g pkcs11js', 'It needs SoftHSM, so the signers suite runs the command.'],
];

export const whyNotRun = ({ page, body }) =>
  NOT_RUN.find(([its, start]) => its === page && body.startsWith(start))?.[2];
