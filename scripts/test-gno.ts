import { gnoPrograms } from './go-programs.js';
import { run } from './programs.js';

const env = { ...process.env, ...gnoPrograms() };
run('vitest', ['run', '--config', 'test/gnoland/vitest.config.ts', ...process.argv.slice(2)], env);
