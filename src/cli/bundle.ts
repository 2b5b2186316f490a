import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

/**
 * The bytecode that V8 made of a bundle during the build. V8 checks only its own version and flags, which
 * differently patched releases of Node share, as other processors do.
 */
export const bytecodeOf = (dist: URL, name: string): URL =>
  new URL(`chunks/${name}-${process.version}-${process.platform}-${process.arch}.bytecode`, dist);

/**
 * Runs a file of `entries`, which the build has made into one script. Node 20 cannot cache the compilation
 * of a module, which would be a third of every start. Another Node finds no bytecode, and compiles as usual.
 */
export function runBundle(dist: URL, name: string): Script {
  const [url, bytecode] = [new URL(`chunks/${name}.cjs`, dist), bytecodeOf(dist, name)];
  const filename = fileURLToPath(url);
  // The build checks that it is ASCII, which is quicker to read.
  const script = new Script(readFileSync(url, 'latin1'), {
    filename,
    cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined,
  });
  script.runInThisContext()(createRequire(url), filename, url.href);
  return script;
}
