#!/usr/bin/env node
import { pathToFileURL } from 'node:url';
import { runBundle } from '../bundle.js';

const argv = process.argv.slice(2);
// Each client keeps a relay running, and it needs nothing of the engine that the other commands load.
runBundle(pathToFileURL(`${__dirname}/`), argv.length === 1 && argv[0] === 'relay' ? 'relay' : 'cli');
