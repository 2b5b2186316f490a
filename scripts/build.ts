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
    'proper-lockfile',
    'write-file-atomic',
    '@modelcontextprotocol/sdk/client/*',
    '@inquirer/*',
  ],
  logLevel: 'warning',
});
chmodSync('dist/waybill.js', 0o755);

execFileSync('tsc', ['--project', 'tsconfig.build.json'], { stdio: 'inherit' });
