// Most processes of a test end within a second, and would spend a quarter of it optimising code that never runs
// again. V8 holds that back here until a process has worked for longer.
const { setFlagsFromString } = require('node:v8');
const { Script } = require('node:vm');

// Node's own modules come with bytecode, which the change of flags would spoil.
for (const name of ['child_process', 'crypto', 'https']) require(`node:${name}`);

const SHORT_LIFE_MICROSECONDS = 1_000_000;

const { runInThisContext } = Script.prototype;

// Not before the bundle is loaded, since V8 refuses bytecode that was made under other flags.
Script.prototype.runInThisContext = function (...args) {
  Script.prototype.runInThisContext = runInThisContext;
  setFlagsFromString('--no-turbofan --no-wasm-tier-up --no-wasm-dynamic-tiering');
  const timer = setInterval(() => {
    if (process.cpuUsage().user < SHORT_LIFE_MICROSECONDS) return;
    setFlagsFromString('--turbofan');
    clearInterval(timer);
  }, 500).unref();
  return runInThisContext.apply(this, args);
};
