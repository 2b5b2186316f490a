// Loaded with --import before the built binary, to make its disk and clock misbehave. machine.ts drives it
// through the files of one folder, which are read afresh at every step.
import fs from 'node:fs';
import http from 'node:http';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';

const folder = process.env.FAULTY_MACHINE;
const real = { ...fs, now: Date.now, end: http.ClientRequest.prototype.end };

function setting(name) {
  const file = join(folder, name);
  return real.existsSync(file) ? JSON.parse(real.readFileSync(file, 'utf8')) : undefined;
}

function reach(step) {
  real.appendFileSync(join(folder, `steps-${process.pid}`), `${step}\n`);
  const trap = setting('trap');
  if (trap?.step !== step || trap.pid !== process.pid) return;
  real.rmSync(join(folder, 'trap'));
  process.kill(process.pid, trap.signal);
}

const failure = (code) => Object.assign(new Error(`${code}: the disk failed`), { code });

let journal;
/** The last event of the lines that this process has written and not synced. */
let unsynced;

function diskFault(event) {
  const { fault, only = event } = setting('disk') ?? {};
  return only === event ? fault : undefined;
}

fs.openSync = (path, flags, ...rest) => {
  const fd = real.openSync(path, flags, ...rest);
  if (`${path}`.endsWith('journal.jsonl') && flags !== 'r') journal = fd;
  return fd;
};

let filled = false;
fs.writeSync = (fd, bytes, ...rest) => {
  if (fd !== journal) return real.writeSync(fd, bytes, ...rest);
  // A disk that fills up takes part of one write, and refuses the next.
  if (filled) {
    filled = false;
    throw failure('ENOSPC');
  }
  const event = JSON.parse(`${bytes}`.trimEnd().split('\n').at(-1)).event.type;
  if (diskFault(event) === 'full') {
    filled = true;
    return real.writeSync(fd, bytes, 0, bytes.length - 100);
  }
  reach(`before writing ${event}`);
  const written = real.writeSync(fd, bytes, ...rest);
  unsynced = event;
  reach(`after writing ${event}`);
  return written;
};

for (const name of ['fdatasyncSync', 'fsyncSync']) {
  fs[name] = (fd) => {
    if (fd !== journal) return real[name](fd);
    const event = unsynced ?? 'what it found';
    unsynced = undefined;
    if (diskFault(event) === 'sync') throw failure('EIO');
    reach(`before syncing ${event}`);
    real[name](fd);
    reach(`after syncing ${event}`);
  };
}

http.ClientRequest.prototype.end = function end(body, ...rest) {
  if (`${body}`.includes('eth_sendRawTransaction')) {
    reach('before sending');
    this.prependOnceListener('response', () => reach('after sending'));
  }
  if (this.hasHeader('payment-signature') || this.hasHeader('authorization')) {
    reach('before paying');
    this.prependOnceListener('response', () => reach('after paying'));
  }
  return real.end.call(this, body, ...rest);
};

Date.now = () => real.now() + (setting('clock') ?? 0);

syncBuiltinESMExports();
