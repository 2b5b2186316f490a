import { sha256 } from '../../core/digest.js';
import type { Outflow } from '../../core/intent.js';
import { coinsIn, ugnotIn } from './coins.js';
import { coinOutflows } from './messages.js';
import { sessionSigner } from './signer.js';
import { Decoded } from './wire.js';

// What Go writes for "no session".
const ZERO_ADDRESS = 'g1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqluuxe';

interface Inspected {
  /** The signer of its first message. */
  signer: string;
  fee: bigint;
  messages: Uint8Array[];
  transfers: Outflow[];
}

function transfersIn(any: Decoded): Outflow[] {
  const fields = any.child(2);
  const [to, coins] = { '/bank.MsgSend': [2, 3], '/vm.m_call': [4, 2] }[any.text(1)] ?? [];
  if (to === undefined || coins === undefined || fields.text(to) === fields.text(1)) return [];
  return coinOutflows(fields.text(1), fields.text(to), coinsIn(fields.text(coins)));
}

// The field of each message that holds its deposit's cap, which follows the simulation and not the caller.
const DEPOSIT_FIELD: Record<string, number> = { '/vm.m_call': 3, '/vm.m_run': 3, '/vm.m_addpkg': 4 };
const FIELDS = [1, 2, 3, 4, 5, 6];

export function messageHash(message: Uint8Array): string {
  const any = new Decoded(message);
  const [type, fields] = [any.text(1), any.child(2)];
  const kept = FIELDS.filter((field) => field !== DEPOSIT_FIELD[type]);
  return sha256(JSON.stringify([type, kept.map((field) => fields.all(field).map((bytes) => sha256(bytes)))]));
}

/** Undefined for bytes that are no transaction, which a block may well hold. */
export function inspect(bytes: Uint8Array): Inspected | undefined {
  try {
    const transaction = new Decoded(bytes);
    // Every message has its signer in its first field.
    const owner = transaction.child(1).child(2).text(1);
    const session = transaction.child(3).text(3);
    return {
      signer: session === '' || session === ZERO_ADDRESS ? owner : sessionSigner(owner, session),
      fee: ugnotIn(transaction.child(2).text(2)),
      messages: transaction.all(1),
      transfers: transaction.children(1).flatMap(transfersIn),
    };
  } catch {
    return undefined;
  }
}
