import { isAscii } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { slimming } from './slimming.js';

const BIN = 'dist/waybill.cjs';

const SESSION = [
  {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'build', version: '0' } },
  },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/list' },
];

/** V8 compiles a function when it is first called, so the bytecode is taken from a real start on a throwaway home. */
async function makeBytecode(options: BuildOptions): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'waybill-build-'));
  const runner = join(folder, 'warm-up.mjs');
  const env = { HOME: folder, WAYBILL_HOME: folder, WAYBILL_MASTER_KEY: randomBytes(32).toString('base64') };
  const run = (args: string[], input = '') =>
    execFileSync(process.execPath, [runner, ...args], { env, input, stdio: 'pipe' });
  try {
    await build({ ...options, entryPoints: ['scripts/warm-up.ts'], outfile: runner });
    // Neither command calls a node.
    writeFileSync(
      join(folder, 'config.toml'),
      '[chains."eip155:31337"]\nrpc_url = "http://127.0.0.1:8545"\n',
    );
    execFileSync(process.execPath, [BIN, 'account', 'create', '--label', 'build'], { env, stdio: 'pipe' });
    run(['mcp'], SESSION.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** One script, in which a module behind `import()` still runs only once it is asked for. */
const buildScript = (name: string, options: BuildOptions) =>
  build({
    ...options,
    entryPoints: [`src/cli/entries/${name}.ts`],
    outfile: `dist/chunks/${name}.cjs`,
    format: 'cjs',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__url' },
    banner: { js: '(function (require, __filename, __url) {' },
    footer: { js: '})' },
  });

export async function buildCli(options: BuildOptions): Promise<void> {
  await buildScript('relay', { ...options, packages: 'external' });
  await buildScript('cli', {
    ...options,
    // The first loads a binary that lies beside it. The others are large, and few commands need them.
    external: [
      'tiny-secp256k1',
      'prom-client',
      'pg',
      'http-proxy-agent',
      'https-proxy-agent',
      'jsonc-parser',
      '@decimalturn/toml-patch',
      '@modelcontextprotocol/sdk/client/*',
    ],
    // Every start reads the whole file. Names are kept, for stack traces and profiles.
    minifyWhitespace: true,
    lineLimit: 200,
    plugins: [slimming],
    legalComments: 'external',
  });
  for (const name of ['cli', 'relay']) {
    // esbuild escapes strings, and not patterns.
    if (!isAscii(readFileSync(`dist/chunks/${name}.cjs`)))
      throw new Error(`${name}.cjs is read as ASCII, and is not.`);
  }
  // CommonJS, since starting Node's loader of ES modules would take a tenth of a start.
  await build({ ...options, entryPoints: ['src/cli/entries/waybill.ts'], outfile: BIN, format: 'cjs' });
  chmodSync(BIN, 0o755);
  await makeBytecode(options);
}
