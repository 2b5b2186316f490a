import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type { WaybillError } from '../../core/errors.js';
import {
  type RemoteKey,
  type RemoteSigner,
  signerRefused,
  signerUnavailable,
} from '../../core/remote-signer.js';
import { inTurn } from '../../util/in-turn.js';
import type { Answer, Question } from './pkcs11-process.js';

// This module is bundled into dist/chunks.
const PROGRAM = new URL('./pkcs11-process.cjs', import.meta.url);
const POINT_BYTES = 65;
const SECP256K1 = '06052b8104000a';
const LONGEST_CALL_MS = 10_000;

const REFUSALS: Record<string, [message: string, remedy: string]> = {
  no_library: [
    'pkcs11js is not installed.',
    'Install it beside Waybill, with a C++ compiler. If Waybill is linked to a clone, set NODE_PATH to the folder that has it.',
  ],
  no_module: ['The PKCS#11 module cannot be loaded.', 'Check its path, and its own settings.'],
  no_token: ['No single PKCS#11 token has that label.', 'Check that it is plugged in, and its label.'],
  no_key: [
    'No single key pair on the token has that label.',
    'Give the private and the public key the same label, which no other has.',
  ],
};

/** A token locks after a few wrong PINs, so a process tries a PIN only once on each. */
const wrongPins = new Map<string, WaybillError>();

/** A module's calls block, and can hang or crash, so they run in a process of their own, one at a time. */
export function openToken(
  key: Extract<RemoteKey, { type: 'pkcs11' }>,
  pin: string | undefined,
): RemoteSigner {
  const inOrder = inTurn();
  const attempt = JSON.stringify([key.module, key.token, pin]);
  let child: ChildProcess | undefined;

  let isClosed = false;

  function stop(): void {
    child?.kill('SIGKILL');
    child = undefined;
  }

  function failure(fault: string): WaybillError {
    // The next call begins a new session, as after a token was unplugged.
    stop();
    const refusal = REFUSALS[fault];
    if (refusal) return signerRefused(...refusal);
    if (!fault.startsWith('CKR_PIN_'))
      return signerUnavailable(`The PKCS#11 token gave no signature (${fault}).`);
    const error = signerRefused(
      `The token refuses the PIN (${fault}).`,
      'Correct WAYBILL_PKCS11_PIN, and start Waybill again.',
    );
    wrongPins.set(attempt, error);
    return error;
  }

  async function exchange(digest: string | undefined, signal: AbortSignal) {
    if (pin === undefined) throw signerRefused('The token needs a PIN.', 'Set WAYBILL_PKCS11_PIN.');
    const wrongPin = wrongPins.get(attempt);
    if (wrongPin) throw wrongPin;
    if (isClosed || signal.aborted)
      throw signerUnavailable('The PKCS#11 token is too busy to answer in time.');
    child ??= fork(fileURLToPath(PROGRAM), { stdio: ['ignore', 'ignore', 'ignore', 'ipc'], execArgv: [] }).on(
      'error',
      () => undefined,
    );
    const ended = new AbortController();
    const waiting = { signal: AbortSignal.any([ended.signal, AbortSignal.timeout(LONGEST_CALL_MS)]) };
    child.send({ ...key, pin, digest } satisfies Question);
    const answer = await Promise.race([
      once(child, 'message', waiting).then(([message]) => message as Answer),
      once(child, 'exit', waiting).then(() => ({ fault: 'its module crashed' })),
    ])
      .catch(() => ({ fault: 'it did not answer' }))
      .finally(() => ended.abort());
    if ('fault' in answer) throw failure(answer.fault);
    return answer;
  }

  return {
    async identify(signal) {
      const { point, curve, serial } = await inOrder(() => exchange(undefined, signal));
      if (curve !== SECP256K1)
        throw signerRefused('That key is not on the curve secp256k1.', 'Make one that is.');
      return { publicKey: Buffer.from(point, 'hex').subarray(-POINT_BYTES), pinned: { ...key, serial } };
    },
    sign: (digest, signal) =>
      inOrder(() => exchange(Buffer.from(digest).toString('hex'), signal)).then(({ signature = '' }) =>
        Buffer.from(signature, 'hex'),
      ),
    close() {
      isClosed = true;
      stop();
    },
  };
}
