import { gnoCodec } from '../../../chains/gno/codec.js';
import { isDevelopment } from '../../../chains/traits.js';
import { WaybillError } from '../../../core/errors.js';
import {
  assertMayAsk,
  differingFields,
  duplicateOf,
  earlierRequest,
  isOfPastEpoch,
  laneRefOf,
  type Request,
  refresh,
  type SimulateInput,
} from '../../../engine/index.js';
import { isSigned } from '../../../machines/context.js';
import type { Context } from '../../../tools/tool.js';
import { gnoOf } from '../context.js';
import type { Profile } from '../profiles/profile.js';

/** A genesis lists no transaction hashes, so each of its signatures is tried on the request's own transactions. */
async function isInGenesis(context: Context, profile: Profile, request: Request) {
  const { intent, attempts, inclusion, revalidation, nonce = 0 } = request;
  // Sequences begin again at each reload, so two requests can have the same bytes. Their times tell them apart.
  const hasItsTime = (timestamp: number) =>
    inclusion
      ? timestamp === inclusion.block.timestamp
      : timestamp >= (revalidation ?? intent).block.timestamp;
  const all = await gnoOf(context).query(profile, (client) => client.genesisSignatures());
  const signatures = all.filter(({ timestamp }) => hasItsTime(timestamp));
  return attempts.some(({ fees, hash }) => {
    const { assemble } = gnoCodec(profile.chainId).encode(intent.call, fees, nonce);
    return signatures.some(({ signature }) => assemble({ compact: signature, recovery: 0 }).hash === hash);
  });
}

/**
 * gnodev reloads by beginning a new chain, whose genesis replays the old one's transactions. The engine sees a reset
 * and frees their idempotency keys, though the writes took effect again. This finds the signed request that a retry repeats.
 */
export async function repeatedWrite(
  context: Context,
  profile: Profile,
  input: SimulateInput,
): Promise<Request | undefined> {
  const { engine, actor } = context;
  if (input.idempotencyKey === undefined || !isDevelopment(input.chain)) return undefined;
  const asked = { ...input, owner: actor.token };
  const known = await engine.read((state) => earlierRequest(state, asked));
  if (known?.intent.chain !== input.chain || !isSigned(known)) return undefined;
  await refresh(engine, laneRefOf(known.intent));
  const { earlier, holder } = await engine.read((state) => {
    const now = engine.clock.now();
    assertMayAsk(state, asked.owner, asked, now);
    if (isOfPastEpoch(state, known)) return { earlier: state.request(known.id) };
    // The duplicate is found here, because the engine would read the chain again and a reload might come first.
    return { holder: input.route === known.intent.lane.route ? duplicateOf(state, asked, now) : undefined };
  });
  if (!earlier || !(await isInGenesis(context, profile, earlier))) return holder;
  if (earlier.state === 'confirmed' && differingFields(earlier.intent, asked).length === 0) return earlier;
  throw new WaybillError('idempotency_conflict', {
    message: `This key belongs to request ${earlier.id}, which the node replayed when it reloaded.`,
    hint: 'Nothing new was sent. That write has been made, so use a new key only for a further one.',
    requestId: earlier.id,
  });
}
