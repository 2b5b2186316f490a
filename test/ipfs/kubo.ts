import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { tempFolder } from '../support/folders.js';

/** A real daemon that is offline, on loopback ports that the system picks. */
export async function startKubo() {
  const bin = process.env.KUBO_BIN;
  const repo = tempFolder();
  const env = { HOME: repo, IPFS_PATH: repo, IPFS_TELEMETRY: 'off' };
  execFileSync(bin, ['init', '--profile', 'test'], { env });
  const config = JSON.parse(readFileSync(join(repo, 'config'), 'utf8'));
  const offline = {
    AutoConf: { Enabled: false },
    Routing: { Type: 'none' },
    DNS: {},
    Ipns: {},
    Bootstrap: [],
  };
  writeFileSync(join(repo, 'config'), JSON.stringify({ ...config, ...offline }));

  const daemon = spawn(bin, ['daemon', '--offline'], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(daemon, 'close');
  const stop = () => {
    daemon.kill('SIGKILL');
    return ended;
  };
  onTestFinished(stop);
  let output = '';
  daemon.stdout.on('data', (chunk) => {
    output += chunk;
  });
  await expect.poll(() => output).toContain('Daemon is ready');

  const url = `http://127.0.0.1:${readFileSync(join(repo, 'api'), 'utf8').trim().split('/').at(-1)}`;
  const post = async (command, body) =>
    (await fetch(`${url}/api/v0/${command}`, { method: 'POST', body })).json();
  return {
    url,
    stop,
    /** Gives the CID. `query` is for Kubo's `add`. */
    async add(text, query = 'pin=false') {
      const form = new FormData();
      form.append('file', new Blob([text]));
      return (await post(`add?${query}`, form)).Hash;
    },
    pins: async () => Object.keys((await post('pin/ls?type=recursive')).Keys ?? {}),
  };
}
