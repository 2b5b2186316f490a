import { beforeEach } from 'vitest';
import { useBinary } from './in-process.js';

// The set-up file of the suites that run beside real programs.
beforeEach(useBinary);
