import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { pad, toHex } from 'viem/utils';

/** The options of a stdio server with the `node` toolset. */
export const NODE = { args: ['mcp', '--tools', 'node'] };

export const gateFixture = (name) => fileURLToPath(new URL(`../fixtures/gate/${name}`, import.meta.url));

/** As Forge built it. Its constructor takes where to start counting, and reverts from 100. */
export const COUNTER = JSON.parse(readFileSync(gateFixture('Counter.json'), 'utf8')).bytecode.object;

export const counterWith = (start) => COUNTER + pad(toHex(start)).slice(2);
