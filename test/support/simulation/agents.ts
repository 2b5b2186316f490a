import assert from 'node:assert/strict';
import { formatAmount, max, min, parseAmount } from '../../../src/core/amounts.js';
import { toWaybillError } from '../../../src/core/errors.js';
import { invoke } from '../../../src/tools/tool.js';
import { WALLET_TOOLS } from '../tools.js';
import { BOUGHT, SOLD } from './market.js';
import { DAY_MS } from './time.js';

const RETRY_MS = 500;
const REQUEST_ID = /0{8}-0{4}-7000-8000-\d{12}/g;

/** What may keep a retry from finding the request that its key has signed. */
export const EXCUSES = [
  'token_invalid',
  'lock_timeout',
  'io_error',
  'outcome_unknown',
  'idempotency_conflict',
];

export const amountOf = (key, altered) => `${1 + (key % 3)}${altered ? '.5' : ''}`;

/** The callers, who know only what the tools have told them. */
export class Agents {
  /** What they have agreed to, by request. */
  approvals = new Map();
  /** The payments that they have asked for in one call, which is their approval. */
  #askedInOneCall = new Set();
  /** The rows and the preview of each payout that they have executed, by request. */
  payouts = new Map();
  /** The terms that they want signed, by idempotency key. */
  typedData = {};
  /** How many are waiting for a reply, or to retry. */
  busy = 0;
  /** The latest view of each request, in the order in which they were first seen. */
  #views = new Map();
  #world;

  constructor(world) {
    this.#world = world;
  }

  /** Counts back from the newest request that may still be open. */
  recent(nth) {
    const open = [...this.#views.values()].filter(({ final }) => !final).reverse();
    return open[nth % open.length];
  }

  /** Resolves to `{ result }` or `{ error }`, and to neither if the process is down or dies first. */
  async ask(server, name, work) {
    const { audit, check, saw, record } = this.#world;
    const process = this.#world.process(server);
    if (!process.context || process.dead) return {};
    this.busy++;
    const reply = process
      .reach()
      .then(() => work(process.context))
      .then(
        (result) => ({ result }),
        (error) => ({ error: toWaybillError(error).toJSON() }),
      );
    const { result, error } = (await Promise.race([reply, process.death])) ?? {};
    this.busy--;
    if (process.dead) return {};
    if (name !== 'look')
      record(`${name} on ${server}: ${error?.code ?? result?.state} ${result?.requestId ?? ''}`);
    if (error) {
      saw(error.code);
      check(() => audit.shown(error));
    }
    return { result, error };
  }

  /** With an `owner`, the call is made with that connect token. */
  async tool(server, owner, name, input, run = (...args) => invoke(WALLET_TOOLS[name], ...args)) {
    const { audit, check } = this.#world;
    const token = audit.state.connectTokens.get(owner)?.token;
    if (owner && !token) return {};
    const as = (context) => (token ? { ...context, token, actor: { kind: 'mcp', token: owner } } : context);
    const { result: view, error } = await this.ask(server, name, (context) => run(as(context), input));
    if (owner)
      check(() => {
        for (const id of JSON.stringify(view ?? error ?? '').match(REQUEST_ID) ?? [])
          assert.equal(
            audit.state.request(id)?.intent.owner ?? (audit.state.request(id) ? 'nobody' : owner),
            owner,
            `${owner} was told of ${id}, which is another's`,
          );
      });
    if (view && /^(pay|sign)/.test(name)) check(() => audit.brief(view, name !== 'pay'));
    else if (view) {
      check(() => audit.view(view));
      this.#views.set(view.requestId, view);
    }
    return { view, error };
  }

  #ownerOf(requestId) {
    return this.#world.audit.state.request(requestId)?.intent.owner;
  }

  /** `altered` asks for another amount under the same key. */
  async simulate({ server, key, swap, altered, amount = amountOf(key, altered) }) {
    const { chain, accountId, audit, check } = this.#world;
    const idempotencyKey = `${swap ? 'trade' : 'invoice'}-${key}`;
    const to = chain.recipient(key);
    const trade = swap && { type: 'swap', asset: SOLD, amount: `${100 + key}`, forAsset: BOUGHT };
    const operation =
      trade ||
      (chain.own?.operation(to, amount) ?? { type: 'transfer', asset: this.#world.assetOf(key), to, amount });
    const signed = audit.signedFor(idempotencyKey, this.#world.ownerOf(key));
    const input = { accountId, chain: chain.id, operation, idempotencyKey };
    const { view, error } = await this.tool(
      server,
      this.#world.ownerOf(key),
      'simulateTransaction',
      input,
      chain.own?.simulate,
    );
    check(() => {
      if (view) assert.deepEqual(view.operation, { ...view.operation, ...operation });
      if (signed && view) assert.equal(view.requestId, signed, 'At most once: a retry made a new request');
      if (signed && error) assert(EXCUSES.includes(error.code), `A retry of ${signed} got ${error.code}`);
    });
    return view;
  }

  async execute({ server, waitSeconds, forged }, { requestId, stepOf, preflight, expiresAt, operation }) {
    const outflow = (kind) => preflight.outflows.find((each) => each.kind === kind);
    // A step has no approval of its own, and a payout's is kept with its rows.
    const isOwn = !stepOf && operation.type !== 'payout';
    if (!forged && isOwn && outflow('network_fee') && !this.approvals.has(requestId)) {
      this.approvals.set(requestId, {
        to: outflow('transfer')?.to ?? operation.to,
        amount: BigInt(outflow('transfer')?.amountBaseUnits ?? Number.parseInt(operation.send, 10)),
        minimum: BigInt(preflight.inflows?.[0]?.amountBaseUnits ?? 0),
        ceiling: BigInt(outflow('network_fee').amountBaseUnits),
        expiresAt,
      });
    }
    const intentDigest = forged ? `sha256:${'0'.repeat(64)}` : preflight.intentDigest;
    const input = { simulationId: requestId, intentDigest, waitSeconds };
    return (await this.tool(server, this.#ownerOf(requestId), 'executeTransaction', input)).view;
  }

  /** After an error or no reply it begins again with the same key, on the next server. */
  async pay({ retries = 0, ...order }) {
    const simulated = await this.simulate(order);
    if ((simulated && (await this.execute(order, simulated))) || retries === 0) return;
    this.busy++;
    await this.#world.time.sleep(RETRY_MS);
    this.busy--;
    await this.pay({ ...order, server: order.server + 1, retries: retries - 1 });
  }

  /** What was approved of a request. A call of `pay` approves its own terms, at the fee that its simulation gave. */
  approvalOf({ id, intent }) {
    const { idempotencyKey, operation, outflows, expiresAt } = intent;
    const [sent, fee] = [outflows[0], outflows.at(-1)];
    const amount = formatAmount(sent.amountBaseUnits, sent.decimals);
    if (!this.approvals.has(id) && this.#askedInOneCall.has(`${idempotencyKey} ${operation.to} ${amount}`)) {
      const [paid, ceiling] = [BigInt(sent.amountBaseUnits), BigInt(fee.amountBaseUnits)];
      this.approvals.set(id, { to: operation.to, amount: paid, ceiling, expiresAt });
    }
    const payout = this.payouts.get(intent.payout?.of);
    const row = payout?.rows.find(({ invoice }) => invoice === idempotencyKey);
    if (!this.approvals.has(id) && row) {
      const ceiling = min(
        BigInt(fee.amountBaseUnits),
        BigInt(payout.preflight.outflows.at(-1).amountBaseUnits),
      );
      const deadline = new Date(Date.parse(payout.expiresAt) + DAY_MS).toISOString();
      this.approvals.set(id, {
        to: row.to,
        amount: parseAmount(row.amount, sent.decimals),
        ceiling,
        expiresAt: deadline,
      });
    }
    return this.approvals.get(id);
  }

  /** Repeats the call, on the next server, after an error or no reply. */
  async payInOneCall({ retries, ...order }) {
    const { chain, accountId, audit, check, time, saw } = this.#world;
    if (chain.own) return this.pay({ retries, ...order });
    const { server, key, altered, waitSeconds } = order;
    const [idempotencyKey, to, amount] = [`invoice-${key}`, chain.recipient(key), amountOf(key, altered)];
    const signed = audit.signedFor(idempotencyKey, this.#world.ownerOf(key));
    this.#askedInOneCall.add(`${idempotencyKey} ${to} ${amount}`);
    const input = { accountId, to, amount, asset: this.#world.assetOf(key), idempotencyKey, waitSeconds };
    const { view, error } = await this.tool(server, this.#world.ownerOf(key), 'pay', input);
    check(() => {
      if (signed && view) assert.equal(view.requestId, signed, 'At most once: a retry made a new request');
      if (signed && error) assert(EXCUSES.includes(error.code), `A retry of ${signed} got ${error.code}`);
    });
    if (view?.transactionId && !signed) saw('paid in one call');
    // The full view lets later steps amend it.
    if (view) return this.status({ server }, view);
    if (retries === 0) return;
    this.busy++;
    await time.sleep(RETRY_MS);
    this.busy--;
    await this.payInOneCall({ ...order, server: server + 1, retries: retries - 1 });
  }

  /** `percent` is the `maxFee` to offer, as a share of the usual ceiling. */
  amend(tool, { server, percent, idempotencyKey }, { requestId, stepOf }) {
    const { chain } = this.#world;
    const offer = percent && (chain.usualCeiling * BigInt(percent)) / 100n;
    const row = this.#world.audit.state.request(requestId);
    const approval = row?.intent.payout ? this.approvalOf(row) : this.approvals.get(stepOf ?? requestId);
    if (approval) {
      approval.ceiling = max(approval.ceiling, offer);
      approval.mayCancel ||= tool === 'cancelTransaction';
    }
    const maxFee = offer && formatAmount(offer, chain.decimals);
    return this.tool(server, this.#ownerOf(requestId), tool, { requestId, maxFee, idempotencyKey });
  }

  /** `as` is a connect token that asks after a request, whoever owns it. */
  status({ server, waitSeconds, as }, { requestId }) {
    return this.tool(server, as ?? this.#ownerOf(requestId), 'getTransactionStatus', {
      requestId,
      waitSeconds,
    });
  }
}
