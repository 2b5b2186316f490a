// Runs one command of the built binary, and adds what V8 compiled for it to the bytecode.
import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { bytecodeOf, runBundle } from '../src/cli/bundle.js';

const dist = pathToFileURL('dist/');
const script = runBundle(dist, 'cli');
process.on('exit', () => writeFileSync(bytecodeOf(dist, 'cli'), script.createCachedData()));
