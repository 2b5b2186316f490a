import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../../config/invalid.js';

/** How a client starts the server. */
interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export type LaxSyntax = 'a byte-order mark' | 'a comment' | 'a trailing comma';

export interface Client {
  /** The user's own configuration. A project's would be committed, with this machine's paths in it. */
  file(env: Env): string;
  format: 'json' | 'toml';
  /** Syntax that editors allow, but that makes this client reject the whole file. */
  rejects?: readonly LaxSyntax[];
  /** The table that holds servers by name. */
  table: string;
  /** If the file has a table of this name inside `table`, servers go there instead. */
  innerTable?: string;
  entry(launch: Launch): object;
}

const xdgConfig = (env: Env) => env.XDG_CONFIG_HOME || join(homedir(), '.config');

function desktopConfig(env: Env): string {
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support');
  return process.platform === 'win32' ? env.APPDATA || join(homedir(), 'AppData', 'Roaming') : xdgConfig(env);
}

function openCodeFile(env: Env): string {
  const plain = join(xdgConfig(env), 'opencode', 'opencode.json');
  return existsSync(`${plain}c`) ? `${plain}c` : plain;
}

const USUAL = { format: 'json', table: 'mcpServers', entry: (launch: Launch) => launch } as const;
const withType = (launch: Launch) => ({ type: 'stdio', ...launch });

export const CLIENTS = {
  'claude-code': {
    ...USUAL,
    file: (env) => join(env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json'),
    rejects: ['a comment', 'a trailing comma'],
    entry: withType,
  },
  'claude-desktop': {
    ...USUAL,
    file: (env) => join(desktopConfig(env), 'Claude', 'claude_desktop_config.json'),
    rejects: ['a byte-order mark', 'a comment', 'a trailing comma'],
  },
  codex: {
    ...USUAL,
    file: (env) => join(env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml'),
    format: 'toml',
    table: 'mcp_servers',
  },
  cursor: { ...USUAL, file: () => join(homedir(), '.cursor', 'mcp.json'), entry: withType },
  gemini: {
    ...USUAL,
    file: (env) => join(env.GEMINI_CLI_HOME || homedir(), '.gemini', 'settings.json'),
    rejects: ['a byte-order mark', 'a trailing comma'],
  },
  opencode: {
    ...USUAL,
    file: openCodeFile,
    table: 'mcp',
    // Version 2's own form, whose entries win over version 1's.
    innerTable: 'servers',
    entry: ({ command, args, env }) => ({ type: 'local', command: [command, ...args], environment: env }),
  },
  vscode: {
    ...USUAL,
    file: (env) => join(desktopConfig(env), 'Code', 'User', 'mcp.json'),
    table: 'servers',
    entry: withType,
  },
} satisfies Record<string, Client>;

export type ClientName = keyof typeof CLIENTS;
