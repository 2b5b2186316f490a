import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished } from 'vitest';
import { callsOf } from './calls.js';
import { tempFolder } from './folders.js';

export const BIN = fileURLToPath(new URL('../../dist/waybill.cjs', import.meta.url));

export const COMPILE_LESS = ['--require', fileURLToPath(new URL('compile-less.cjs', import.meta.url))];
export const REMEMBER_SCRYPT = fileURLToPath(new URL('operator/remember-scrypt.cjs', import.meta.url));

export const newMasterKey = () => randomBytes(32).toString('base64');

const defined = (env) => Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined));

/** The built binary as an MCP server, behind the official client. */
async function startServer(env, { args = ['mcp'], nodeArgs = [] }) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [...COMPILE_LESS, ...nodeArgs, BIN, ...args],
    env,
    stderr: 'pipe',
  });
  const client = new Client({ name: 'test-agent', version: '1.0.0' });
  const closed = new Promise((resolve) => {
    client.onclose = resolve;
  });
  const server = { client, closed, stderr: '' };
  transport.stderr.on('data', (chunk) => {
    server.stderr += chunk;
  });
  onTestFinished(() => client.close());
  await client.connect(transport).catch((cause) => {
    throw new Error(`the server did not start: ${server.stderr}`, { cause });
  });
  const { pid } = transport;

  return Object.assign(server, {
    pid,
    ...callsOf(client),
    async kill() {
      process.kill(pid, 'SIGKILL');
      await closed;
    },
    close: () => client.close(),
  });
}

/** A home in a temporary folder, which also stands in for the user's own. An undefined variable is left unset. */
export function makeHome({ config, env: extra = {} } = {}) {
  const root = tempFolder();
  const path = join(root, 'home');
  const env = {
    HOME: root,
    USER: 'tester',
    WAYBILL_HOME: path,
    // For what a test opens in its own process, where HOME is the real one.
    WAYBILL_MARKS_DIR: join(root, '.config/waybill/marks'),
    WAYBILL_MASTER_KEY: newMasterKey(),
    ...extra,
  };
  const journalFile = join(path, 'journal.jsonl');

  function configure(text) {
    mkdirSync(path, { recursive: true });
    writeFileSync(join(path, 'config.toml'), text);
  }
  if (config !== undefined) configure(config);

  /** Starts a command. `done` gives its exit code and output. */
  function start(args, { stdin = '', env: more, nodeArgs = [] } = {}) {
    const variables = defined({ ...env, ...more });
    // Another preload may be counting this process's file operations.
    const preloads = nodeArgs.length > 0 ? nodeArgs : ['--require', REMEMBER_SCRYPT];
    const child = spawn(process.execPath, [...COMPILE_LESS, ...preloads, BIN, ...args], {
      env: variables,
      cwd: root,
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (chunk) => {
        output[name] += chunk;
      });
    }
    child.stdin.on('error', () => {});
    if (stdin !== null) child.stdin.end(stdin);
    const done = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await done;
    });
    return { child, output, done };
  }

  const run = (args, options) => start(args, options).done;

  return {
    root,
    path,
    env,
    journalFile,
    vaultFile: join(path, 'vault.json'),
    configure,
    start,
    run,
    /** The result of a command that must end with `exit`. */
    async json(args, { exit = 0, ...options } = {}) {
      const { code, stdout, stderr } = await run([...args, '--json'], options);
      expect(code, stderr).toBe(exit);
      return JSON.parse(stdout);
    },
    /** The error of a command that must fail, with its exit code as `exit`. */
    async refusal(args, options) {
      const { code, stdout, stderr } = await run([...args, '--json'], options);
      expect(code, stdout).not.toBe(0);
      return { ...JSON.parse(stderr.trim().split('\n').at(-1)), exit: code };
    },
    server: ({ env: more, ...options } = {}) => startServer(defined({ ...env, ...more }), options),
    /** The journal's whole lines, parsed. */
    entries: () =>
      existsSync(journalFile)
        ? readFileSync(journalFile, 'utf8')
            .split('\n')
            .slice(0, -1)
            .map((line) => JSON.parse(line))
        : [],
  };
}
