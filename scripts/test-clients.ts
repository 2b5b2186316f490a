import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached, run } from './programs.js';

const REQUIREMENTS = 'test/clients/requirements.txt';

const pins = createHash('sha256').update(readFileSync(REQUIREMENTS)).digest('hex').slice(0, 12);
const venv = cached(`python-clients-${pins}`);
const [python, installed] = [join(venv, 'bin', 'python'), join(venv, 'installed')];

if (!existsSync(installed) || !existsSync(python)) {
  run('python3', ['-m', 'venv', '--clear', venv]);
  run(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '-r', REQUIREMENTS]);
  writeFileSync(installed, '');
}

run('vitest', ['run', '--config', 'test/clients/vitest.config.ts', ...process.argv.slice(2)], {
  ...process.env,
  CLIENTS_PYTHON: python,
});
