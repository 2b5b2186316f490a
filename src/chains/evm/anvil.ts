import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { WaybillError } from '../../core/errors.js';

export interface Anvil {
  url: string;
  rpc(method: string, ...params: unknown[]): Promise<unknown>;
  stop(): Promise<void>;
}

function unavailable(message: string): WaybillError {
  return new WaybillError('anvil_unavailable', {
    message,
    hint: 'Install Waybill with its optional dependencies, on Linux or macOS.',
  });
}

/** The package's own wrapper would leave anvil running when killed, and hide its failures. */
function binaryPath(): string {
  try {
    const wrapper = createRequire(import.meta.url).resolve('@foundry-rs/anvil/package.json');
    const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
    const manifest = createRequire(wrapper).resolve(`@foundry-rs/anvil-${platform}/package.json`);
    return join(dirname(manifest), 'bin', 'anvil');
  } catch {
    throw unavailable('@foundry-rs/anvil is not installed for this platform.');
  }
}

/** Starts a development chain on a free loopback port. */
export async function startAnvil(options: readonly string[] = [], env = process.env): Promise<Anvil> {
  const port = options.includes('--port') ? [] : ['--port', '0'];
  const child = spawn(binaryPath(), ['--host', '127.0.0.1', ...port, ...options], {
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const kill = () => child.kill('SIGKILL');
  const exited = once(child, 'exit').catch(() => undefined);
  process.once('exit', kill);
  void exited.then(() => process.off('exit', kill));

  let address: string | undefined;
  for await (const line of createInterface({ input: child.stdout })) {
    address = /^Listening on (\S+)/.exec(line)?.[1];
    if (address) break;
  }
  if (!address) throw unavailable('anvil ended before it began to listen.');
  // It logs every call, and would block once the pipe was full.
  child.stdout.resume();

  const url = `http://${address}`;
  return {
    url,
    async rpc(method, ...params) {
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
      const headers = { 'content-type': 'application/json' };
      const response = await fetch(url, { method: 'POST', headers, body });
      const { result, error } = (await response.json()) as { result?: unknown; error?: { message: string } };
      if (error) throw new Error(`anvil refused ${method}: ${error.message}`);
      return result;
    },
    async stop() {
      kill();
      await exited;
    },
  };
}
