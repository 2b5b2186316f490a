// Loaded with --import before the built binary, to play a disk whose every sync takes 4 ms longer.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';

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
const handle = await fs.promises.open(process.execPath);
const handles: fs.promises.FileHandle = Object.getPrototypeOf(handle);
await handle.close();
for (const name of ['sync', 'datasync'] as const) {
  const sync = handles[name];
  handles[name] = function () {
    return sync.call(this).then(() => sleep(DELAY_MS));
  };
}
syncBuiltinESMExports();
