import { UNCHECKED_WARNING } from '../../../chains/gno/bounds.js';
import { gnoCall } from '../../../chains/gno/codec.js';
import { routeOf } from '../../../chains/gno/connection.js';
import { partsOf } from '../../../chains/gno/signer.js';
import { isDevelopment } from '../../../chains/traits.js';
import { hasCode, toWaybillError } from '../../../core/errors.js';
import type { Operation } from '../../../core/intent.js';
import {
  assertNotEnded,
  current,
  execute,
  preview,
  type Request,
  type SimulateInput,
  simulate,
} from '../../../engine/index.js';
import { isSignedElsewhere } from '../../../machines/context.js';
import { SIGNED_ELSEWHERE } from '../../../queries/next-step.js';
import { cautionsView, viewOf } from '../../../queries/transaction-view.js';
import { noteReported } from '../../../tools/reported.js';
import { type Context, waitOptionsOf } from '../../../tools/tool.js';
import { chainOf, type Profile } from '../profiles/profile.js';
import { commandFor } from './gnokey.js';
import { lines } from './pages.js';
import { repeatedWrite } from './reload.js';
import type { BoundKey } from './signers.js';
import { failureOf, identityOf, receiptOf } from './write-outcome.js';

// Well inside the minute after which MCP clients give up on a call.
export const WAIT_SECONDS = 25;

const CAP_IS_COUNTED =
  'The amount includes an estimated cap on the storage deposit, which max_deposit replaces.';

interface Write {
  key: BoundKey;
  operation: Operation;
  attachment?: string;
  recipient?: BoundKey;
  idempotencyKey?: string;
  simulate?: boolean;
}

export function inputOf(profile: Profile, write: Write): SimulateInput {
  const { key, operation, attachment, idempotencyKey, recipient } = write;
  return {
    accountId: key.accountId,
    chain: chainOf(profile),
    route: routeOf(profile.rpcUrl),
    operation,
    attachment,
    idempotencyKey,
    paidAccountId: recipient?.accountId,
  };
}

async function dryRun({ engine, actor }: Context, profile: Profile, write: Write) {
  const { simulation, verdict, cautions, fee } = await preview(engine, inputOf(profile, write), actor.token);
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
    ...cautionsView(simulation.warnings, cautions),
    gnokey_command: commandFor(gnoCall(call).message, fees, profile),
    details,
    next: `Nothing was signed or sent. ${verdict.decision === 'deny' ? `Policy would refuse it: ${verdict.reason}` : 'Repeat the call without simulate to send it.'}`,
  };
}

function whenDone(request: Request): string {
  const refusal = request.trial?.failure?.code;
  if (refusal)
    return `It was made although its simulation ended in ${refusal}: the node put its first signature in a block ahead of the cancel. Tell the operator.`;
  return `It is done.${isSignedElsewhere(request) ? ` ${SIGNED_ELSEWHERE}` : ''}`;
}

async function send(context: Context, profile: Profile, write: Write) {
  const { engine, actor } = context;
  const waitOptions = waitOptionsOf(context, WAIT_SECONDS);
  const input = inputOf(profile, write);
  const repeated = await repeatedWrite(context, profile, input);
  const { request: simulated, deduplicated } = repeated
    ? { request: repeated, deduplicated: true }
    : await simulate(engine, actor, input);
  const { id, digest, intent } = simulated;
  const request = await execute(engine, actor, id, digest, waitOptions).then(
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
  const verb =
    waiting?.reason === 'possible_duplicate' ? 'resolve' : waiting?.reason === 'operator' && 'approve';
  const cause = waiting?.cause ? ` ${waiting.cause.message}` : '';
  const asks = verb ? ` Tell the operator, who runs \`waybill requests ${verb} ${id}\`.` : '';
  const hasRun = request.trial || request.inclusion;
  const warnings = intent.warnings.filter((warning) => !hasRun || warning !== UNCHECKED_WARNING);
  const fees = (request.trial && request.attempts[1]?.fees) || intent.fees;
  return {
    ...receiptOf(request),
    simulated: false,
    deduplicated,
    policy: request.verdict,
    ...cautionsView(warnings, intent.cautions),
    gnokey_command: commandFor(gnoCall(intent.call).message, fees, profile),
    details: request.inclusion?.details,
    next:
      request.state === 'confirmed'
        ? whenDone(request)
        : `NOT DONE YET. ${waiting?.message ?? ''}${cause}${asks} ${retry}`,
  };
}

/** gnodev reloads when a simulation names a package that it has yet to load, which ends the request unsigned. */
function sendAcrossReload(context: Context, profile: Profile, write: Write) {
  return send(context, profile, write).catch((error: unknown) => {
    const isUnsigned = hasCode(error, 'chain_reset') && error.details.tx_hash === '';
    if (isUnsigned && isDevelopment(chainOf(profile))) return send(context, profile, write);
    throw error;
  });
}

/** Takes a write through every state in one call, and waits a bounded time for its block. */
export async function write(context: Context, profile: Profile, asked: Write) {
  const identity = identityOf(asked.key);
  try {
    const { details, ...result } = await (asked.simulate
      ? dryRun(context, profile, asked)
      : sendAcrossReload(context, profile, asked));
    return { written: { ...identity, ...result }, text: details?.result ?? '', events: details?.events };
  } catch (thrown) {
    const error = toWaybillError(thrown);
    const { requestId } = error.details;
    const hasDefaultCap =
      ['gno_addpkg', 'gno_run'].includes(asked.operation.type) && asked.operation.maxDeposit === undefined;
    const isAboutAmount =
      error.code === 'insufficient_funds' || /^assets\.native\.per_/.test(String(error.details.rule));
    const isCapCounted = hasDefaultCap && isAboutAmount && !error.details.tx_hash;
    throw error.with({
      ...identity,
      requestId: undefined,
      ...(isCapCounted && { hint: [...error.next, CAP_IS_COUNTED] }),
      ...(requestId && { request_id: requestId }),
      ...(error.code === 'insufficient_funds' && { address: partsOf(asked.key.signer).owner }),
    });
  }
}

type Written = Awaited<ReturnType<typeof write>>['written'];

/** The result in gnomcp's prose. `chainText` is what the realm returned, in its envelope. */
export function presentWrite(result: Written, more: (string | undefined)[] = [], chainText?: string) {
  const { identity, signer_address, master_address, simulated } = result;
  const signs = simulated || result.tx_hash === '' ? 'Would be signed by' : 'Signed by';
  const text = lines(
    `${signs}: ${identity} ${signer_address}${master_address ? ` on behalf of ${master_address}` : ''}`,
    result.deduplicated && 'This is an earlier request for the same write. Nothing new was sent.',
    result.request_id && `Request: ${result.request_id} (${result.state})`,
    result.tx_hash && `TxHash: ${result.tx_hash}`,
    result.height > 0 && `Height: ${result.height}`,
    (simulated || result.height > 0) &&
      `GasUsed: ${result.gas_used}\nFee: ${result.fee_ugnot}ugnot\nStorage deposit: ${result.storage_deposit_ugnot}ugnot`,
    ...more,
    ...result.warnings.map((warning) => `Warning: ${warning}`),
    ...(result.notes ?? []).map((note) => `Note: ${note}`),
    chainText,
    result.next,
  );
  return { text, structured: true };
}
