// Loaded with --import before the built binary, to play a disk whose every sync takes 4 ms longer.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const DELAY_MS = 4;
const never = new Int32Array(new SharedArrayBuffer(4));

for (const name of ['fsyncSync', 'fdatasyncSync'] as const) {
  const sync = fs[name];
  fs[name] = (fd) => {
    sync(fd);
    Atomics.wait(never, 0, 0, DELAY_MS);
  };
}
for (const name of ['fsync', 'fdatasync'] as const) {
  const sync = fs[name];
  const slowly = (fd: number, done: fs.NoParamCallback) =>
    sync(fd, (error) => setTimeout(done, DELAY_MS, error));
  Object.assign(fs, { [name]: slowly });
}
syncBuiltinESMExports();
