import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });

await build({
  entryPoints: { waybill: 'src/cli/main.ts', index: 'src/index.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // The first is native. The rest are CommonJS, whose `require` of Node's modules an ES bundle cannot serve.
  external: [
    'fs-native-extensions',
    'commander',
    'prom-client',
    'proper-lockfile',
    'write-file-atomic',
    '@modelcontextprotocol/sdk/client/*',
    '@inquirer/*',
  ],
  logLevel: 'warning',
});
chmodSync('dist/waybill.js', 0o755);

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
