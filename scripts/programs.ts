import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import envPaths from 'env-paths';

/** Where the programs that a suite needs are kept from one run to the next. */
export const cached = (name: string): string => join(envPaths('waybill-tests', { suffix: '' }).cache, name);

/** Ends this process too if the program fails. */
export function run(command: string, args: string[], env = process.env): void {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit', env });
  if (error) throw new Error(`${command} could not be run. Is it installed?`, { cause: error });
  if (status !== 0) process.exit(status ?? 1);
}
