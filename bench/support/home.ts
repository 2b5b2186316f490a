import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CHAIN } from './chain.js';
import { type Scope, tempFolder } from './scope.js';

export const BIN = fileURLToPath(new URL('../../dist/waybill.cjs', import.meta.url));

export type Env = Record<string, string>;

export interface Home {
  path: string;
  env: Env;
}

/** A new home that reaches one development chain. `env` is added to its variables. */
export function makeHome(scope: Scope, rpcUrl: string, env: Env = {}): Home {
  const root = tempFolder(scope);
  const path = join(root, 'home');
  mkdirSync(path);
  writeFileSync(join(path, 'config.toml'), `[chains."${CHAIN}"]\nrpc_url = "${rpcUrl}"\n`);
  const key = randomBytes(32).toString('base64');
  return { path, env: { HOME: root, WAYBILL_HOME: path, WAYBILL_MASTER_KEY: key, ...env } };
}

export interface Server {
  client: Client;

  /** A tool's structured result. Throws if the tool fails. */
  call<Result>(name: string, input: Record<string, unknown>): Promise<Result>;
  close(): Promise<void>;
}

/** Runs Node with `args` as an MCP server on stdio, behind the official client. */
export async function startServer(scope: Scope, env: Env, args = [BIN, 'mcp']): Promise<Server> {
  const transport = new StdioClientTransport({ command: process.execPath, args, env });
  const client = new Client({ name: 'bench', version: '1.0.0' });
  scope.defer(() => client.close());
  await client.connect(transport);
  return {
    client,

    async call<Result>(name: string, input: Record<string, unknown>) {
      const { isError, structuredContent } = await client.callTool({ name, arguments: input });
      if (isError) throw new Error(`${name} failed: ${JSON.stringify(structuredContent)}`);
      return structuredContent as Result;
    },
    close: () => client.close(),
  };
}
