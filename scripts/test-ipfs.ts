import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

const VERSION = '0.40.1';

function run(command: string, args: string[], env = process.env): void {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit', env });
  if (error) throw new Error(`${command} could not be run. Install it, or set KUBO_BIN.`, { cause: error });
  if (status !== 0) process.exit(status ?? 1);
}

function install(): string {
  const prefix = join(envPaths('waybill-tests', { suffix: '' }).cache, `kubo-${VERSION}`);
  const bin = join(prefix, 'bin', 'ipfs');
  if (!existsSync(bin))
    run('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', `kubo=${VERSION}`]);
  return bin;
}

const env = { ...process.env, KUBO_BIN: resolve(process.env.KUBO_BIN ?? install()) };
run('vitest', ['run', '--config', 'test/ipfs/vitest.config.ts', ...process.argv.slice(2)], env);
