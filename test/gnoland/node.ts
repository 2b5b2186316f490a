import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { parseJson } from '../../src/core/json.js';

const START_MS = 180_000;

async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Gives the node's reply as it came. */
export async function post(url: string, body: string) {
  const response = await fetch(url, { method: 'POST', body });
  return { status: response.status, body: await response.text() };
}

export async function rpc(url: string, method: string, params = {}) {
  const { body } = await post(url, JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }));
  return JSON.parse(body).result;
}

/** Only a first start writes a genesis file, so the node is stopped once it has, and its data removed. */
async function amendGenesis(start: () => ChildProcess, cwd: string, params: object): Promise<void> {
  const [child, file] = [start(), join(cwd, 'genesis.json')];
  const closed = once(child, 'close');
  const read = () => existsSync(file) && parseJson(readFileSync(file, 'utf8'));
  while (!read() && child.exitCode === null) await sleep(20);
  child.kill('SIGKILL');
  await closed;
  const genesis = read() as { app_state: { vm: { params: object } } };
  Object.assign(genesis.app_state.vm.params, params);
  writeFileSync(file, JSON.stringify(genesis));
  for (const data of ['db', 'wal']) rmSync(join(cwd, 'gnoland-data', data), { recursive: true, force: true });
  writeFileSync(
    join(cwd, 'gnoland-data/secrets/priv_validator_state.json'),
    '{"height":"0","round":"0","step":0}',
  );
}

/** A new chain with one validator, on loopback. Only the standard library is deployed. `params` are the virtual machine's. */
export async function startGnoland(
  chainId: string,
  { programs = process.env, params }: { programs?: Record<string, string | undefined>; params?: object } = {},
) {
  const gnoland = join(programs.GNO_BIN ?? '', 'gnoland');
  const env = { ...process.env, ...programs };
  const cwd = mkdtempSync(join(tmpdir(), 'waybill-gnoland-'));
  mkdirSync(join(cwd, 'examples'));
  const [rpcPort, peerPort] = await freePorts(2);
  const configure = (...args: string[]) => promisify(execFile)(gnoland, ['config', ...args], { cwd, env });
  await configure('init');
  await configure('set', 'rpc.laddr', `tcp://127.0.0.1:${rpcPort}`);
  await configure('set', 'p2p.laddr', `tcp://127.0.0.1:${peerPort}`);
  await configure('set', 'p2p.pex', 'false');
  await configure('set', 'consensus.timeout_commit', '300ms');

  const args = ['start', '-lazy', '-chainid', chainId, '-gnoroot-dir', cwd, '-log-level', 'error'];
  if (params) await amendGenesis(() => spawn(gnoland, args, { cwd, env }), cwd, params);
  const child = spawn(gnoland, args, { cwd, env });
  const closed = once(child, 'close');
  let log = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      log = `${log}${chunk}`.slice(-4000);
    });
  }
  async function stop() {
    child.kill('SIGKILL');
    await closed;
    rmSync(cwd, { recursive: true, force: true });
  }

  const url = `http://127.0.0.1:${rpcPort}`;
  const height = async () => Number((await rpc(url, 'status')).sync_info.latest_block_height);
  const deadline = Date.now() + START_MS;
  while ((await height().catch(() => 0)) < 2) {
    if (child.exitCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error(`gnoland did not start:\n${log}`);
    }
    await sleep(200);
  }
  return { url, stop };
}

/** Vitest's global set-up: the node that the tests share. */
export async function setup({ provide }: { provide(name: string, value: string): void }) {
  const { url, stop } = await startGnoland('dev');
  provide('gnoland', url);
  return stop;
}
