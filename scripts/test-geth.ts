import { gethProgram } from './go-programs.js';
import { run } from './programs.js';

const env = { ...process.env, ...gethProgram() };
run('vitest', ['run', '--config', 'test/geth/vitest.config.ts', ...process.argv.slice(2)], env);
