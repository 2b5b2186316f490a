import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { cached, run } from './programs.js';

const VERSION = '0.40.1';

function install(): string {
  const prefix = cached(`kubo-${VERSION}`);
  const bin = join(prefix, 'bin', 'ipfs');
  if (!existsSync(bin))
    run('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', `kubo=${VERSION}`]);
  return bin;
}

const env = { ...process.env, KUBO_BIN: resolve(process.env.KUBO_BIN ?? install()) };
run('vitest', ['run', '--config', 'test/ipfs/vitest.config.ts', ...process.argv.slice(2)], env);
