import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { type Scope, tempFolder } from './scope.js';

/** One of this folder's files as a single module that plain Node can run. Gives its path. */
export async function bundled(scope: Scope, name: string): Promise<string> {
  const outfile = join(tempFolder(scope), `${name}.mjs`);
  await build({
    entryPoints: [fileURLToPath(new URL(`./${name}.ts`, import.meta.url))],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
  });
  return outfile;
}
