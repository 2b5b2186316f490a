import { EventEmitter } from 'node:events';
import { PassThrough } from 'node:stream';
import { onTestFinished, vi } from 'vitest';
import { runCommand } from '../../src/cli/run.js';

let spawns = false;

/** From here to the test's end, servers and commands are the built binary, which can be killed and given a faulty machine. */
export function useBinary() {
  spawns = true;
  onTestFinished(() => {
    spawns = false;
  });
}

export const isUsingBinary = () => spawns;

// Node and libraries read these from the process itself, and not from what a command is given.
const OF_THE_PROCESS = /^(NODE_|XDG_|TMPDIR$)|_proxy$/i;

/** Whether a command needs a process of its own. Starting one is most of what a short command costs. */
export const needsProcess = (args, env, nodeArgs) =>
  spawns ||
  nodeArgs.length > 0 ||
  !env.WAYBILL_HOME ||
  !env.WAYBILL_MASTER_KEY ||
  ['setup', 'demo', 'dev', 'relay', 'vault'].includes(args[0]) ||
  Object.keys(env).some((name) => OF_THE_PROCESS.test(name));

/** Runs a command line in this process, on streams of its own. `exited` gives its exit code. */
export function runHere(args, env) {
  vi.stubEnv('HOME', env.HOME);
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const command = Object.assign(new EventEmitter(), { env, stdin, stdout, stderr });
  return Object.assign(command, { exited: runCommand(args, command) });
}
