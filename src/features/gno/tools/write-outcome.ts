import { hintFor } from '../../../chains/gno/failures.js';
import { partsOf } from '../../../chains/gno/signer.js';
import { WaybillError } from '../../../core/errors.js';
import { isOurs } from '../../../core/outcomes.js';
import type { Request } from '../../../engine/index.js';
import { isSignedElsewhere } from '../../../machines/context.js';
import { isKnownCode } from '../errors.js';
import type { BoundKey } from './signers.js';

export function identityOf({ signer }: BoundKey) {
  const { owner, session } = partsOf(signer);
  return {
    identity: session ? 'session' : 'agent',
    signer_address: session ?? owner,
    master_address: session && owner,
  };
}

export function receiptOf(request: Request) {
  const { id, state, inclusion, observation, current: sent } = request;
  const mined = inclusion && isOurs(inclusion) ? inclusion : undefined;
  return {
    request_id: id,
    state: state as string,
    tx_hash: (mined ?? observation)?.hash ?? sent ?? '',
    height: (mined ?? observation)?.block.number ?? 0,
    signed_elsewhere: isSignedElsewhere(request) || undefined,
    gas_used: Number(mined?.details?.gasUsed ?? 0),
    fee_ugnot: Number(mined?.feePaid ?? 0),
    storage_deposit_ugnot: Number(mined?.depositPaid ?? 0),
  };
}

/** The error for a signed write that has settled without taking effect. */
export function failureOf({ state, failure, inclusion }: Request): WaybillError {
  const again = 'It can never land. To try again, use a new idempotency_key or none.';
  if (state === 'cancelled' && !failure)
    return new WaybillError('request_cancelled', {
      message: 'The write was cancelled on chain.',
      hint: again,
    });
  if (state === 'replaced') {
    return new WaybillError('transaction_replaced', {
      message: "Another transaction used this write's sequence.",
      hint: `Check that the transaction in replaced_by did not make this write. ${again}`,
      replaced_by: inclusion?.hash,
    });
  }
  const code = failure && isKnownCode(failure.code) ? failure.code : 'invalid_call';
  if (code === 'chain_reset')
    return new WaybillError(code, {
      message: failure?.message ?? '',
      hint: 'It is never sent again. To make it on the new chain, repeat the call with the same idempotency_key.',
    });
  if (!inclusion || !isOurs(inclusion))
    return new WaybillError(code, { message: failure?.message ?? '', hint: again });
  if (state === 'cancelled') {
    return new WaybillError(code, {
      message: `Once signed it was simulated, and then cancelled (${code}). Only the cancel's fee was paid.${failure?.quoted ? '' : ` ${failure?.message}`}`,
      hint: [...hintFor(code, failure?.message), again],
      untrustedNodeText: failure?.quoted ? failure.message : undefined,
    });
  }
  return new WaybillError(code, {
    message: `The transaction was included in block ${inclusion.block.number} and failed (${code}). Its fee was paid, and nothing else changed.`,
    hint: [...hintFor(code, failure?.message), again],
    untrustedNodeText: failure?.message,
  });
}
