import { gnoCall } from '../../chains/gno/codec.js';
import { hintFor } from '../../chains/gno/failures.js';
import { routeOf } from '../../chains/gno/route.js';
import { partsOf } from '../../chains/gno/signer.js';
import { chainOf, type Profile } from '../../config/gno/profile.js';
import { isErrorCode } from '../../core/error-codes.js';
import { toWaybillError, WaybillError } from '../../core/errors.js';
import type { Operation } from '../../core/intent.js';
import { isOurs } from '../../core/outcomes.js';
import type { Request } from '../../engine/replay/archive.js';
import { execute } from '../../engine/requests/execute.js';
import { current } from '../../engine/requests/follow.js';
import { outcomeReported } from '../../engine/requests/idempotency.js';
import { preview } from '../../engine/requests/preview.js';
import { assertNotEnded } from '../../engine/requests/refusals.js';
import { type SimulateInput, simulate } from '../../engine/requests/simulate.js';
import { patienceOf } from '../fields.js';
import type { Context } from '../operation.js';
import { viewOf } from '../transaction-view.js';
import { envelope } from './envelope.js';
import { commandFor } from './gnokey.js';
import type { BoundKey } from './signers.js';
import { NODE_ERRORS } from './tool.js';

// Well inside the minute after which MCP clients give up on a call.
export const WAIT_SECONDS = 25;

export const WRITE_ERRORS = [
  ...NODE_ERRORS,
  ...([
    'agent_identity_unavailable',
    'invalid_key_name',
    'insufficient_funds',
    'policy_denied',
    'frozen',
    'request_rejected',
    'request_cancelled',
    'simulation_expired',
  ] as const),
  ...([
    'idempotency_conflict',
    'idempotency_key_retired',
    'nonce_drift',
    'lane_busy',
    'chain_reset',
    'transaction_replaced',
    'fee_above_ceiling',
    'too_many_requests',
  ] as const),
  ...(['out_of_gas', 'invalid_call'] as const),
];

export interface Write {
  key: BoundKey;
  operation: Operation;
  attachment?: string;
  payee?: BoundKey;
  idempotencyKey?: string;
  simulate?: boolean;
}

export function inputOf(
  profile: Profile,
  { key, operation, attachment, idempotencyKey, payee }: Write,
): SimulateInput {
  return {
    accountId: key.accountId,
    chain: chainOf(profile),
    route: routeOf(profile.rpcUrl),
    operation,
    attachment,
    idempotencyKey,
    payee: payee?.accountId,
  };
}

function identityOf({ signer }: BoundKey) {
  const { owner, session } = partsOf(signer);
  return {
    identity: session ? 'session' : 'agent',
    signer_address: session ?? owner,
    master_address: session && owner,
  };
}

function receiptOf({ id, state, inclusion, current: sent }: Request) {
  const mined = inclusion && isOurs(inclusion) ? inclusion : undefined;
  return {
    request_id: id,
    state: state as string,
    tx_hash: mined?.hash ?? sent ?? '',
    height: mined?.block.number ?? 0,
    gas_used: Number(mined?.details?.gasUsed ?? 0),
    fee_ugnot: Number(mined?.feePaid ?? 0),
    storage_deposit_ugnot: Number(mined?.depositPaid ?? 0),
  };
}

/** For a write that was signed and has ended unpaid. */
function failureOf({ state, failure, inclusion }: Request): WaybillError {
  const again = 'It can never land. To try again, use a new idempotency_key or none.';
  if (state === 'cancelled')
    return new WaybillError('request_cancelled', {
      message: 'The write was cancelled on chain.',
      hint: again,
    });
  if (state === 'replaced') {
    return new WaybillError('transaction_replaced', {
      message: "Another transaction used this write's sequence.",
      hint: again,
      replaced_by: inclusion?.hash,
    });
  }
  const code = failure && isErrorCode(failure.code) ? failure.code : 'invalid_call';
  if (!inclusion || !isOurs(inclusion))
    return new WaybillError(code, { message: failure?.message ?? '', hint: again });
  return new WaybillError(code, {
    message: `The transaction was included in block ${inclusion.block.number} and failed (${code}). Its fee was paid, and nothing else changed.`,
    hint: `${hintFor(code)} ${again}`,
    untrustedNodeText: failure?.message,
  });
}

/** A caller who has heard how a keyless write ended means it when they ask for the same again. */
export function noteReported({ engine, actor, afterReply, signal }: Context, request: Request): void {
  // If this cannot be recorded, a repeat is taken for a retry, which is the safe mistake.
  afterReply?.(async () =>
    signal?.aborted ? undefined : outcomeReported(engine, actor, request).catch(() => undefined),
  );
}

async function rehearse({ engine, actor }: Context, profile: Profile, write: Write) {
  const { simulation, verdict, fee } = await preview(engine, inputOf(profile, write), actor.token);
  const { call, fees, details } = simulation;
  return {
    request_id: undefined,
    state: 'simulated',
    tx_hash: '',
    height: 0,
    gas_used: Number(details?.gasUsed),
    fee_ugnot: Number(fee),
    storage_deposit_ugnot: Number(details?.deposit),
    simulated: true,
    deduplicated: false,
    policy: verdict,
    warnings: simulation.warnings,
    gnokey_command: commandFor(gnoCall(call).message, fees, profile),
    details,
    next: `Nothing was signed or sent. ${verdict.decision === 'deny' ? `Policy would refuse it: ${verdict.reason}` : 'Repeat the call without simulate to send it.'}`,
  };
}

async function send(context: Context, profile: Profile, write: Write) {
  const { engine, actor } = context;
  const patience = patienceOf(context, WAIT_SECONDS);
  const { request: simulated, deduplicated } = await simulate(engine, actor, inputOf(profile, write));
  const { id, digest, intent } = simulated;
  const request = await execute(engine, actor, id, digest, patience).then(
    assertNotEnded,
    async (error: unknown) => {
      throw toWaybillError(error).with(receiptOf(await current(engine, id).catch(() => simulated)));
    },
  );
  noteReported(context, request);
  if (request.settled && request.state !== 'confirmed')
    throw failureOf(request).with({ ...receiptOf(request), deduplicated });
  const { waiting } = await viewOf(engine, request);
  const retry = 'Repeat this same call to go on waiting: it will not be sent twice.';
  const asks =
    waiting?.reason === 'operator' ? ` Tell the operator, who runs \`waybill requests approve ${id}\`.` : '';
  return {
    ...receiptOf(request),
    simulated: false,
    deduplicated,
    policy: request.verdict,
    warnings: intent.warnings,
    gnokey_command: commandFor(gnoCall(intent.call).message, intent.fees, profile),
    details: request.inclusion?.details,
    next:
      request.state === 'confirmed'
        ? 'It is done.'
        : `NOT DONE YET. ${waiting?.message ?? ''}${asks} ${retry}`,
  };
}

/** Takes a write through every state in one call, and waits a bounded time for its block. */
export async function write(context: Context, profile: Profile, asked: Write) {
  const identity = identityOf(asked.key);
  try {
    const { details, ...result } = await (asked.simulate
      ? rehearse(context, profile, asked)
      : send(context, profile, asked));
    return { ...identity, ...result, text: details?.result ?? '', events: details?.events };
  } catch (thrown) {
    const error = toWaybillError(thrown);
    const { requestId } = error.details;
    throw error.with({
      ...identity,
      requestId: undefined,
      ...(requestId && { request_id: requestId }),
      ...(error.code === 'insufficient_funds' && { address: partsOf(asked.key.signer).owner }),
    });
  }
}

type Written = Omit<Awaited<ReturnType<typeof write>>, 'text' | 'events'>;

/** gnomcp's prose. `chainText` is what the realm returned. */
export function writtenText(
  result: Written,
  chainText?: { kind: string; source: string; body: string },
  more: string[] = [],
): string {
  const { identity, signer_address, master_address, simulated } = result;
  const signs = simulated || result.tx_hash === '' ? 'Would be signed by' : 'Signed by';
  const lines = [
    `${signs}: ${identity} ${signer_address}${master_address ? ` on behalf of ${master_address}` : ''}`,
    result.deduplicated && 'This is an earlier request for the same write. Nothing new was sent.',
    result.request_id && `Request: ${result.request_id} (${result.state})`,
    result.tx_hash && `TxHash: ${result.tx_hash}`,
    result.height > 0 && `Height: ${result.height}`,
    (simulated || result.height > 0) &&
      `GasUsed: ${result.gas_used}\nFee: ${result.fee_ugnot}ugnot\nStorage deposit: ${result.storage_deposit_ugnot}ugnot`,
    ...more,
    ...result.warnings.map((warning) => `Warning: ${warning}`),
    chainText?.body && envelope(chainText.kind, chainText.source, chainText.body),
    result.next,
  ];
  return lines.filter(Boolean).join('\n');
}
