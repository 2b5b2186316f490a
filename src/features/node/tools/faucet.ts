import * as z from 'zod';
import {
  askedOfCall,
  assertNotFrozen,
  duplicateOf,
  gateFailures,
  lastUseOf,
  queueCall,
  type Request,
  type State,
  status,
} from '../../../engine/index.js';
import { MAKES } from '../../../tools/annotations.js';
import { accountAndChain } from '../../../tools/implied.js';
import { type Context, defineTool, waitOptionsOf } from '../../../tools/tool.js';
import { configured } from '../services/open.js';
import { readOn } from './context.js';
import { chainIfAny } from './fields.js';
import { idempotency_key } from './queue.js';

const WINDOW_MS = 24 * 60 * 60_000;
const WAIT_SECONDS = 25;
const DEPLOY_GAS = 2_000_000n;

/** The name of a faucet grant. Without an address, the prefix of all of them on that chain. */
export const faucetGrant = (chain: string, address = ''): string =>
  `faucet ${chain} ${address.toLowerCase()}`;

/** When the faucet may next be asked. A request uses the window unless it certainly did nothing. */
export function nextEligibleAt(state: State, grant: string, nowMs: number): number | undefined {
  const last = lastUseOf(state, grant);
  if (!last) return undefined;
  const usesWindow = last.handover || !(last.settled || state.isExpired(last, nowMs));
  const at = usesWindow
    ? Date.parse(last.approvedAt ?? last.updatedAt) + WINDOW_MS
    : Date.parse(last.retryAt ?? '');
  return at > nowMs ? at : undefined;
}

const MESSAGES = {
  disabled: 'The faucet is off. The operator turns it on with `waybill faucet grant`.',
  wallet_changed:
    'The grant is for another wallet. The operator gives this one its own with `waybill faucet grant`.',
  no_pending_deploy: 'The faucet is only for code that the deploy gate has marked READY.',
  not_needed: 'The balance already covers the deploy.',
  waiting: 'The faucet may not be asked again before nextEligibleAtMs.',
  sent: 'The faucet says that it has sent the funds. Check the balance before deploying.',
  unknown:
    'The faucet may have sent the funds. Check the balance: it is not asked again before nextEligibleAtMs.',
  rate_limited: 'The faucet will send nothing for now.',
  challenge_required: 'The faucet wants a person: the operator can ask at faucetPage.',
  refused: 'The faucet refused, or was not asked. Nothing was sent.',
  unreachable: 'The faucet could not be reached. Nothing was sent.',
};

function outcomeOf({ state, settled, handover, failure }: Request): keyof typeof MESSAGES {
  if (state === 'confirmed') return 'sent';
  if (handover || !settled) return 'unknown';
  if (failure?.code === 'faucet_rate_limited') return 'rate_limited';
  if (failure?.code === 'faucet_challenge') return 'challenge_required';
  return failure?.code === 'service_unavailable' ? 'unreachable' : 'refused';
}

function missingGrant(state: State, chain: string, grant: string) {
  if (state.grants.has(grant)) return undefined;
  return [...state.grants].some((other) => other.startsWith(faucetGrant(chain)))
    ? 'wallet_changed'
    : 'disabled';
}

interface Decision {
  state: 'requested' | keyof typeof MESSAGES;
  request?: Request;
  gate?: 'READY' | 'NOT_READY';
  funds?: { balance: bigint; need: bigint };
}

/** Applies the rules of Citrate's own faucet tool, in the same order. */
async function decide(
  context: Context,
  { chain, address }: { chain: string; address: string },
  initcodeHash: string,
  idempotencyKey: string | undefined,
): Promise<Decision> {
  const { engine, actor } = context;
  const grant = faucetGrant(chain, address);
  const draft = {
    operation: { type: 'faucet_request', chain, address, initcodeHash },
    call: { backEnd: configured(context.services?.faucetOn(chain)).id, grant },
    summary: `Ask the faucet of ${chain} to fund ${address}, for the deploy of ${initcodeHash}.`,
    idempotencyKey,
  };
  const decideFromJournal = (state: State, nowMs: number): Decision | undefined => {
    const request = idempotencyKey !== undefined && duplicateOf(state, askedOfCall(actor, draft), nowMs);
    if (request) return { state: 'requested', request };
    const off = missingGrant(state, chain, grant);
    if (off) return { state: off };
    const genesis = state.lane({ chain, signer: address })?.genesis;
    const failures = gateFailures(state, { chain, initcodeHash, genesis }, engine.parts.requiredChecks);
    return failures.length > 0 ? { state: 'no_pending_deploy', gate: 'NOT_READY' } : undefined;
  };
  const early = await engine.read((state) => decideFromJournal(state, engine.clock.now()));
  if (early) return early;

  const funds = await readOn(context, chain, async (reads) => {
    const [balance, gasPrice] = await Promise.all([reads.balance(address), reads.gasPrice()]);
    return { balance, need: DEPLOY_GAS * gasPrice };
  });
  const found = { gate: 'READY', funds } as const;
  if (funds.balance >= funds.need) return { ...found, state: 'not_needed' };
  const opened = await queueCall(engine, actor, draft, (state, nowMs): Decision | undefined => {
    const late = decideFromJournal(state, nowMs);
    if (late) return late;
    if (nextEligibleAt(state, grant, nowMs)) return { ...found, state: 'waiting' };
    assertNotFrozen(state);
    return undefined;
  });
  return 'deduplicated' in opened ? { ...found, state: 'requested', request: opened.request } : opened;
}

export const faucetRequest = defineTool({
  name: 'faucet_request',
  description:
    "Ask the faucet to fund the wallet for a deploy that is READY and that it cannot pay for. It runs at once, under the operator's grant, at most once in 24 hours. Read `state`, and then `outcome`.",
  input: z.strictObject({
    initcode_hash: z
      .string()
      .regex(/^0x[0-9a-fA-F]{64}$/, 'must be 0x and 64 hex digits')
      .describe("The Keccak-256 of the bytecode followed by the constructor's arguments."),
    idempotency_key,
  }),
  annotations: MAKES,
  connectTokens: 'writing',
  errors: ['frozen', 'idempotency_conflict', 'binding_required', 'account_not_found', 'chain_unreachable'],
  async isOffered(context) {
    const chain = await chainIfAny(context);
    return chain !== undefined && context.services?.faucetOn(chain) !== undefined;
  },
  async run(context, input) {
    const { engine } = context;
    const { chain, address } = await accountAndChain(context);
    const hash = input.initcode_hash.toLowerCase();
    const decision = await decide(context, { chain, address }, hash, input.idempotency_key);
    const { state, gate, funds } = decision;
    // Another process may be the one that makes the call.
    const request =
      decision.request && (await status(engine, decision.request.id, waitOptionsOf(context, WAIT_SECONDS)));
    const outcome = request && outcomeOf(request);
    const next = await engine.read((now) =>
      nextEligibleAt(now, faucetGrant(chain, address), engine.clock.now()),
    );
    const { completion, failure, handover } = request ?? {};
    return {
      state,
      gate: gate ?? null,
      outcome: outcome ?? null,
      txHash: completion?.result.txHash ?? null,
      nextEligibleAtMs: next ?? null,
      balanceWei: funds?.balance.toString() ?? null,
      needWei: funds?.need.toString() ?? null,
      message: MESSAGES[state === 'requested' ? (outcome ?? 'unknown') : state],
      untrustedServiceText: completion?.result.message ?? failure?.message ?? handover?.answer?.text,
      faucetPage: context.services?.faucetOn(chain)?.page,
      requestId: request?.id,
    };
  },
});
