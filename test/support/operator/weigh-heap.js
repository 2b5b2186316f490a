// Loaded with --expose-gc and --import before the built binary. After each megabyte that is read, it prints
// how much of the heap is still in use, and moves the clock on as if the reading had been slow.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const MEGABYTE = 2 ** 20;
const { readSync } = fs;
const now = performance.now.bind(performance);
let [bytes, megabytes] = [0, 0];

fs.readSync = (...args) => {
  const read = readSync(...args);
  // The journal is read at a position, and the binary's own files are not.
  if (typeof args[4] === 'number' && args[4] >= 0) bytes += read;
  if (bytes >= (megabytes + 1) * MEGABYTE) {
    megabytes++;
    globalThis.gc();
    fs.writeSync(2, `heap ${process.memoryUsage().heapUsed / MEGABYTE}\n`);
  }
  return read;
};
performance.now = () => now() + megabytes * 1000;

syncBuiltinESMExports();
