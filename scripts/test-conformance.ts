import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached, run } from './programs.js';

const SUITE_VERSION = '0.1.16';
const NODE_VERSION = '22.24.0';

// The suite does not start on Node 20. Among our own packages, this one would become the `node` of every script.
const needsNode = Number.parseInt(process.versions.node, 10) < 22;
const nodePackage = `node-${process.platform}-${process.arch}`;
const folder = cached(`conformance-${SUITE_VERSION}${needsNode ? `-node-${NODE_VERSION}` : ''}`);
const installed = join(folder, 'installed');

if (!existsSync(installed)) {
  const packages = [
    `@modelcontextprotocol/conformance@${SUITE_VERSION}`,
    ...(needsNode ? [`${nodePackage}@${NODE_VERSION}`] : []),
  ];
  run('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', ...packages]);
  writeFileSync(installed, '');
}

run('vitest', ['run', '--config', 'test/conformance/vitest.config.ts'], {
  ...process.env,
  CONFORMANCE_NODE: needsNode ? join(folder, 'node_modules', nodePackage, 'bin', 'node') : process.execPath,
  CONFORMANCE_SUITE: join(folder, 'node_modules/@modelcontextprotocol/conformance/dist/index.js'),
});
