import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { compileSolidity, SANDBOX_CONTRACTS } from './solidity.js';

rmSync('dist', { recursive: true, force: true });

// The command and the library share their chunks. Nothing is minified, and no dependency is altered.
await build({
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  logLevel: 'warning',
  // The first three need to know where their own files lie. The others are large, and few commands need them.
  external: [
    'fs-native-extensions',
    'tiny-secp256k1',
    'write-file-atomic',
    'pg',
    'prom-client',
    'http-proxy-agent',
    'https-proxy-agent',
    'jsonc-parser',
    '@decimalturn/toml-patch',
  ],
  // Dependencies that are CommonJS `require` Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});
copyFileSync('src/cli/waybill.cjs', 'dist/waybill.cjs');
chmodSync('dist/waybill.cjs', 0o755);

if (existsSync(SANDBOX_CONTRACTS))
  writeFileSync('dist/contracts.json', JSON.stringify(compileSolidity(SANDBOX_CONTRACTS)));

await build({
  entryPoints: ['index.html', 'icon.svg', 'style.css', 'main.tsx'].map((name) => `src/console/page/${name}`),
  outdir: 'dist/console',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  logLevel: 'warning',
});

execFileSync('tsc', ['--project', 'tsconfig.build.json'], { stdio: 'inherit' });
