import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { build as bundle } from 'rolldown';
import { compileSolidity, SANDBOX_CONTRACTS } from './solidity.js';

rmSync('dist', { recursive: true, force: true });

// The first three need to know where their own files lie. The others are large, and few commands need them.
const external = [
  'fs-native-extensions',
  'tiny-secp256k1',
  'write-file-atomic',
  'pg',
  '@aws-sdk/client-kms',
  'prom-client',
  'http-proxy-agent',
  'https-proxy-agent',
  'jsonc-parser',
  '@decimalturn/toml-patch',
];

// The MCP SDK's shims for Node load Ajv at every start, for forms that we never ask for. Those for browsers are far smaller.
const MCP_SHIMS = '@modelcontextprotocol/server/_shims';
const alias = { [MCP_SHIMS]: fileURLToPath(new URL('shimsBrowser.mjs', import.meta.resolve(MCP_SHIMS))) };

// Nothing is minified, and no dependency is altered. The command is CommonJS, which Node loads a quarter sooner.
for (const [input, format, entryFileNames, extension] of [
  ['src/cli/main.ts', 'cjs', 'chunks/cli.cjs', 'cjs'],
  ['src/index.ts', 'esm', 'index.js', 'js'],
  ['src/custody/signers/pkcs11-process.ts', 'cjs', 'chunks/pkcs11-process.cjs', 'cjs'],
] as const) {
  await bundle({
    input,
    external,
    platform: 'node',
    resolve: { alias },
    output: {
      dir: 'dist',
      format,
      entryFileNames,
      chunkFileNames: `chunks/[name]-[hash].${extension}`,
      comments: { legal: true, annotation: false, jsdoc: false },
    },
  });
}
copyFileSync('src/cli/waybill.cjs', 'dist/waybill.cjs');
chmodSync('dist/waybill.cjs', 0o755);

writeFileSync('dist/contracts.json', JSON.stringify(compileSolidity(...SANDBOX_CONTRACTS)));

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

// Features add to shared interfaces, such as the error codes. tsc drops the imports that would bring those additions along.
const additions = readdirSync('dist/types', { recursive: true, encoding: 'utf8' }).filter(
  (file) => file.endsWith('.d.ts') && readFileSync(`dist/types/${file}`, 'utf8').includes('declare module'),
);
appendFileSync(
  'dist/types/index.d.ts',
  additions.map((file) => `import './${file.replace(/d\.ts$/, 'js')}';\n`).join(''),
);
