import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { cached, run } from './programs.js';

const MODULE = 'github.com/gnolang/gno';
export const GNO_COMMIT = '1bf8b2826b7deec7648c6c17851b089cb078d04e';
const PROGRAMS = ['gnoland', 'gnokey'];

type Programs = { GNO_BIN: string; GNOROOT: string } | { lacking: string };

/** `direct` is left out, so that what a proxy refuses is not then fetched from its origin. */
function configuredProxies(): string | undefined {
  const { stdout, stderr, status, error } = spawnSync('go', ['env', 'GOPROXY'], { encoding: 'utf8' });
  if ((error as NodeJS.ErrnoException | undefined)?.code === 'ENOENT') return undefined;
  if (status !== 0) throw error ?? new Error(stderr);
  const proxies = stdout.trim().split(/[,|]/);
  return proxies.filter((proxy) => proxy !== 'direct').join(',') || 'off';
}

function install(): Programs {
  const GOPROXY = configuredProxies();
  if (!GOPROXY) return { lacking: 'Go is not installed.' };
  const env = { ...process.env, GOPROXY, GONOPROXY: 'none', CGO_ENABLED: '0' };
  const { stdout, stderr } = spawnSync('go', ['mod', 'download', '-json', `${MODULE}@${GNO_COMMIT}`], {
    env,
    encoding: 'utf8',
  });
  // Go reports a module that it cannot get as JSON. With no report, or a wrong checksum, something else is amiss.
  if (!stdout || /checksum mismatch/.test(stdout + stderr)) throw new Error(stdout + stderr);
  const module: { Dir: string; Version: string; Error?: string } = JSON.parse(stdout);
  if (module.Error) return { lacking: `the Go module cannot be had.\n${module.Error}` };

  const bin = cached(`gno-${GNO_COMMIT}`);
  const missing = PROGRAMS.filter((program) => !existsSync(join(bin, program)));
  const packages = missing.map((program) => `${MODULE}/gno.land/cmd/${program}@${module.Version}`);
  if (packages.length > 0) run('go', ['install', ...packages], { ...env, GOBIN: bin });
  return { GNO_BIN: bin, GNOROOT: module.Dir };
}

/** gnoland and gnokey, built once into a cache unless the environment names them. */
export function gnoPrograms(): Programs {
  const { GNO_BIN, GNOROOT } = process.env;
  if (!GNO_BIN) return install();
  if (!GNOROOT) throw new Error('GNO_BIN needs GNOROOT: the source tree that its programs were built from.');
  return { GNO_BIN: resolve(GNO_BIN), GNOROOT: resolve(GNOROOT) };
}
