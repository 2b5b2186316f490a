import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { cached, run } from './programs.js';

export const GNO_VERSION = 'v1.7.1';

const GETH = { name: 'geth', module: 'github.com/ethereum/go-ethereum', version: 'v1.17.10' };
const GNO = { name: 'gno', module: 'github.com/gnolang/gno', version: GNO_VERSION };

/** Builds a module's commands once, which takes minutes, and gives their folder. */
function install({ name, module, version }: typeof GETH, commands: string[]): string {
  const bin = cached(`${name}-${version}`);
  const missing = commands.filter((command) => !existsSync(join(bin, basename(command))));
  const packages = missing.map((command) => `${module}/${command}@${version}`);
  if (missing.length > 0)
    run('go', ['install', ...packages], { ...process.env, GOBIN: bin, CGO_ENABLED: '0' });
  return bin;
}

export const gethProgram = (): { GETH: string } => ({
  GETH: resolve(process.env.GETH ?? join(install(GETH, ['cmd/geth']), 'geth')),
});

/** `GNOROOT` is the source tree that the programs were built from, which holds the standard library. */
export function gnoPrograms(): { GNO_BIN: string; GNOROOT: string } {
  const { GNO_BIN, GNOROOT } = process.env;
  if (GNO_BIN && !GNOROOT)
    throw new Error('GNO_BIN needs GNOROOT: the source tree that its programs were built from.');
  if (GNO_BIN && GNOROOT) return { GNO_BIN: resolve(GNO_BIN), GNOROOT: resolve(GNOROOT) };
  const bin = install(GNO, ['gno.land/cmd/gnoland', 'gno.land/cmd/gnokey']);
  const report = execFileSync('go', ['mod', 'download', '-json', `${GNO.module}@${GNO.version}`], {
    cwd: tmpdir(),
  });
  const { Dir }: { Dir: string } = JSON.parse(report.toString());
  return { GNO_BIN: bin, GNOROOT: Dir };
}
