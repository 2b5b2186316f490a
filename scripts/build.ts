import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { buildCli } from './build-cli.js';
import { compileSolidity, SANDBOX_CONTRACTS } from './solidity.js';

rmSync('dist', { recursive: true, force: true });

const FOR_NODE: BuildOptions = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  logLevel: 'warning',
};

await buildCli(FOR_NODE);
writeFileSync('dist/contracts.json', JSON.stringify(compileSolidity(SANDBOX_CONTRACTS)));

await build({
  ...FOR_NODE,
  entryPoints: ['src/index.ts'],
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  splitting: true,
  // The first two load binaries that lie beside them. The rest are CommonJS, whose `require` of Node's modules an ES bundle cannot serve.
  external: ['fs-native-extensions', 'tiny-secp256k1', 'pg', 'proper-lockfile', 'write-file-atomic'],
});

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
