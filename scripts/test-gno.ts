import { gnoPrograms } from './gno-programs.js';
import { run } from './programs.js';

const programs = gnoPrograms();
if ('lacking' in programs) {
  console.log(`THE REAL-NODE SUITE DID NOT RUN: ${programs.lacking}`);
  console.log('`npm test` covers Gno against the stand-in node. To run this suite, set GNO_BIN and GNOROOT.');
  process.exit(0);
}

const env = { ...process.env, ...programs };
run('vitest', ['run', '--config', 'test/gnoland/vitest.config.ts', ...process.argv.slice(2)], env);
