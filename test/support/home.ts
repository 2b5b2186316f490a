import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { expect, onTestFinished } from 'vitest';
import { callsOf } from './calls.js';
import { tempFolder } from './folders.js';
import { needsProcess, runHere } from './in-process.js';

export const BIN = fileURLToPath(new URL('../../dist/waybill.cjs', import.meta.url));

const REPOSITORY = process.cwd();

export const newMasterKey = () => randomBytes(32).toString('base64');

const defined = (env) => Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined));

/** The SDK's transport for a server will serve any pair of streams. */
function transportHere(args, env) {
  const { stdin, stdout, stderr, exited } = runHere(args, env);
  const transport = new StdioServerTransport(stdout, stdin);
  const ended = exited.then(transport.close.bind(transport));
  return Object.assign(transport, {
    stderr,
    close() {
      stdin.end();
      return ended;
    },
  });
}

/** An MCP server behind the official client. */
async function startServer(env, { args = ['mcp'], nodeArgs = [] }) {
  const transport = needsProcess(args, env, nodeArgs)
    ? new StdioClientTransport({
        command: process.execPath,
        args: [...nodeArgs, BIN, ...args],
        env,
        stderr: 'pipe',
      })
    : transportHere(args, env);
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
      expect(pid, 'a test that kills a server calls useBinary()').toBeDefined();
      process.kill(pid, 'SIGKILL');
      await closed;
    },
    close: () => client.close(),
  });
}

function outputOf(command) {
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    command[name].setEncoding('utf8').on('data', (chunk) => {
      output[name] += chunk;
    });
  }
  return output;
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

  /** Starts the built binary. `done` gives its exit code and output. */
  function start(args, { stdin = '', env: more, nodeArgs = [] } = {}) {
    const variables = defined({ ...env, ...more });
    const child = spawn(process.execPath, [...nodeArgs, BIN, ...args], { env: variables, cwd: root });
    const output = outputOf(child);
    child.stdin.on('error', () => {});
    if (stdin !== null) child.stdin.end(stdin);
    const done = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await done;
    });
    return { child, output, done };
  }

  async function run(args, options = {}) {
    const { stdin = '', nodeArgs = [] } = options;
    const variables = defined({ ...env, ...options.env });
    if (needsProcess(args, variables, nodeArgs)) return start(args, options).done;
    process.chdir(root);
    const command = runHere(args, variables);
    const output = outputOf(command);
    if (stdin !== null) command.stdin.end(stdin);
    const code = await command.exited.finally(() => process.chdir(REPOSITORY));
    await setImmediate();
    return { code, signal: null, ...output };
  }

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
