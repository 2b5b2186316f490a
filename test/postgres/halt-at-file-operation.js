// Loaded with --import before the built binary. Before each call that can change a file, it says so on stderr
// and halts until the test makes the file GO.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const CHANGES = ['open', 'write', 'rename', 'link', 'unlink', 'rm', 'ftruncate'];
const { writeSync, unlinkSync, existsSync } = fs;
const never = new Int32Array(new SharedArrayBuffer(4));

for (const name of CHANGES) {
  const real = fs[`${name}Sync`];
  fs[`${name}Sync`] = (...args) => {
    const harmless = name === 'open' ? (args[1] ?? 'r') === 'r' : name === 'write' && args[0] <= 2;
    if (!harmless) {
      writeSync(2, '\0');
      while (!existsSync(process.env.GO)) Atomics.wait(never, 0, 0, 2);
      unlinkSync(process.env.GO);
    }
    return real(...args);
  };
}

syncBuiltinESMExports();
