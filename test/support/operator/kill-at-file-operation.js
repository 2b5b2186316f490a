// Loaded with --import before the built binary. It kills the process just before its KILL_AT'th call that
// can change a file, which is also just after the one before.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const CHANGES = ['open', 'write', 'fsync', 'fdatasync', 'rename', 'link', 'unlink', 'ftruncate'];
let left = Number(process.env.KILL_AT);

for (const name of CHANGES) {
  const real = fs[`${name}Sync`];
  fs[`${name}Sync`] = (...args) => {
    const harmless = name === 'open' ? (args[1] ?? 'r') === 'r' : name === 'write' && args[0] <= 2;
    if (!harmless && --left === 0) process.kill(process.pid, 'SIGKILL');
    return real(...args);
  };
}

syncBuiltinESMExports();
