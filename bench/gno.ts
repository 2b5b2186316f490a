import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gnoPrograms } from '../scripts/go-programs.js';
import { rpc, startGnoland } from '../test/gnoland/node.js';
import { BIN, makeHome, type Server, startServer } from './support/home.js';
import { alternate, elapsedMs, figure, type Measure, median } from './support/measure.js';
import { scoped, tempFolder } from './support/scope.js';

const REALM = 'gno.land/r/bench/counter';
const SOURCE = `package counter

var count int

func Add(cur realm) int {
	count++
	return count
}
`;

/** Repeats a write under one key until it is in a block. */
async function confirmed(server: Server, tool: string, input: object): Promise<void> {
  const call = { ...input, profile: 'local', idempotency_key: randomUUID() };
  for (let tries = 0; tries < 5; tries++) {
    if ((await server.call<{ state: string }>(tool, call)).state === 'confirmed') return;
  }
  throw new Error(`${tool} was not confirmed.`);
}

async function latestBlock(url: string): Promise<{ height: number; ms: number }> {
  const { latest_block_height, latest_block_time } = (await rpc(url, 'status')).sync_info;
  return { height: Number(latest_block_height), ms: Date.parse(latest_block_time) };
}

export const measure: Measure = ({ quick }) =>
  scoped(async (scope) => {
    const programs = gnoPrograms();
    const { url, stop } = await startGnoland('dev', { programs });
    scope.defer(stop);
    const GNOMCP_CONFIG = join(tempFolder(scope), 'profiles.toml');
    const profile = (name: string, id: string) => `[${name}]\nrpc-url = "${url}"\nchain-id = "${id}"\n`;
    writeFileSync(GNOMCP_CONFIG, profile('local', 'dev') + profile('testnet', 'test5'));
    const server = await startServer(scope, makeHome(scope, url, { GNOMCP_CONFIG }).env, [BIN, 'gno']);
    await confirmed(server, 'gno_addpkg', {
      deploy_path: REALM,
      files: [{ name: 'counter.gno', body: SOURCE }],
    });

    const [inTurn, atOnce] = quick ? [3, 10] : [7, 50];
    const add = () => confirmed(server, 'gno_call', { realm: REALM, func: 'Add' });
    const first = await latestBlock(url);
    const ms = await alternate(
      { rounds: quick ? 1 : 3 },
      {
        async inTurn() {
          const times: number[] = [];
          while (times.length < inTurn) times.push(await elapsedMs(add));
          return median(times);
        },
        atOnce: () => elapsedMs(() => Promise.all(Array.from({ length: atOnce }, add))),
      },
    );
    const last = await latestBlock(url);
    const blockMs = (last.ms - first.ms) / (last.height - first.height);
    const row = (measure: string, timeMs: number) => ({
      measure,
      baseline: "the node's block time",
      value: timeMs / blockMs,
      detail: `${figure(timeMs)} and ${figure(blockMs)} ms`,
    });
    return [
      row('A `gno_call`, until it is confirmed', ms.inTurn),
      row(`${atOnce} of them at once`, ms.atOnce),
    ];
  });
