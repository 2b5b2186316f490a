import assert from 'node:assert/strict';
import { secp256k1 } from '@noble/curves/secp256k1.js';
import {
  getAddress,
  keccak256,
  parseTransaction,
  publicKeyToAddress,
  serializeTransaction,
  toFunctionSelector,
} from 'viem/utils';
import { evmReads, NodeError } from './evm-rpc.js';
import { hostileText } from './leaks.js';
import { Spell } from './time.js';

export const LIES = [
  'loses_request',
  'loses_reply',
  'delivers_late',
  'rate_limits',
  'answers_garbage',
  'takes_and_errs',
  'drops_and_errs',
  'drops_and_accepts',
  'wants_more_fee',
  'errs_on_reads',
  'lags',
  'old_nonce',
  'null_receipts',
  'orphan_receipts',
];

const ERROR_TEXTS = [
  'nonce too low',
  'already known',
  'replacement transaction underpriced',
  'transaction underpriced',
  'insufficient funds for gas * price + value',
  'txpool is full',
  'invalid sender',
  'execution reverted',
  'header not found',
  'transaction indexing is in progress',
  'batch too large',
];

const TRANSFER = toFunctionSelector('transfer(address,uint256)');

const networkError = (code, url) => Object.assign(new Error(`${code} ${url}`), { code });

/** Recovering a sender is the slowest thing in a run, and runs sign many of the same bytes. */
const decoded = new Map();

function decode(raw) {
  const { r, s, v, yParity, ...fields } = parseTransaction(raw);
  const signer = new secp256k1.Signature(BigInt(r), BigInt(s), yParity).recoverPublicKey(
    keccak256(serializeTransaction(fields), 'bytes'),
  );
  const cap = fields.maxFeePerGas ?? fields.gasPrice;
  return {
    hash: keccak256(raw),
    from: publicKeyToAddress(`0x${signer.toHex(false)}`),
    chainId: fields.chainId,
    nonce: fields.nonce ?? 0,
    to: getAddress(fields.to),
    amount: fields.value ?? 0n,
    data: fields.data ?? '0x',
    cap,
    tip: fields.maxPriorityFeePerGas ?? cap,
    worstCaseFee: fields.gas * cap,
    secrets: [r.slice(-32), Buffer.from(raw.slice(2), 'hex').toString('base64').slice(-48, -8)],
  };
}

/** One RPC URL. While it has a lie, it tells it on some share of the calls, as a load balancer's nodes would. */
export class EvmNode {
  lie;
  #world;
  #chain;
  #identity;

  constructor(world, chain, identity) {
    this.#world = world;
    this.#chain = chain;
    this.#identity = identity;
    this.lie = new Spell(world.time);
  }

  transport(process) {
    return { post: (body, timeoutMs) => this.#post(process, JSON.parse(body), timeoutMs), close() {} };
  }

  #tells(name) {
    const { lie, percent } = this.lie.value ?? {};
    const tells = lie === name && this.#world.random.chance(percent);
    if (tells) this.#world.saw(`lie ${name}`);
    return tells;
  }

  async #post(process, message, timeoutMs) {
    const { time, random, check } = this.#world;
    const { url } = this.#identity;
    const sent = [message].flat().filter(({ method }) => method === 'eth_sendRawTransaction');
    const sends = sent.length > 0;
    await process.reach(sends ? 'sending' : undefined);
    for (const { params } of sent) check(() => this.#inspect(params[0]));
    const serve = () =>
      Array.isArray(message)
        ? message.map((call) => this.#answer(process, call))
        : this.#answer(process, message);

    const late = this.#tells('delivers_late');
    if (late) time.after(random.below(30_000), serve);
    if (late || this.#tells('loses_request')) {
      await process.clock.sleep(timeoutMs);
      throw networkError('ETIMEDOUT', url);
    }
    // What has left arrives even if its sender dies.
    await time.sleep(1 + random.below(60));
    if (this.#tells('rate_limits')) {
      await process.reach();
      return { status: 429, retryAfter: random.pick([undefined, '1', '20']), body: '' };
    }
    const body = JSON.stringify(serve());
    await process.reach(sends ? 'sent' : 'answered');
    if (this.#tells('loses_reply')) throw networkError('ECONNRESET', url);
    if (!this.#tells('answers_garbage')) return { status: 200, body };
    const wrong = JSON.stringify({ id: 1, result: this.#chain.newHash() });
    return { status: random.pick([200, 502]), body: random.pick([body.slice(0, -9), url, wrong]) };
  }

  #inspect(raw) {
    const transaction = decoded.get(raw) ?? decode(raw);
    decoded.set(raw, transaction);
    assert.equal(transaction.from, this.#identity.from, 'Another key signed');
    assert.equal(transaction.chainId, this.#identity.chainId, 'It was signed for another chain');
    this.#world.audit.sending(transaction);
  }

  #answer(process, { id, method, params }) {
    try {
      if (method === 'eth_sendRawTransaction') return { id, result: this.#send(params[0]) };
      const result = this.#read(method, params);
      if (method === 'eth_call') this.#world.audit.simulated(process, params[0].to);
      if (method === 'eth_estimateGas' && params[0].data)
        this.#world.audit.simulated(process, params[0].data);
      for (const { data } of method === 'eth_simulateV1' ? params[0].blockStateCalls[0].calls : [])
        if (data?.startsWith(TRANSFER)) this.#world.audit.simulated(process, data);
      return { id, result };
    } catch (error) {
      this.#world.check(() => assert(error instanceof NodeError, error));
      return { id, error: { code: -32000, message: error.message } };
    }
  }

  #anyError(echo) {
    const { random } = this.#world;
    const text = random.pick(ERROR_TEXTS);
    return new NodeError(random.chance(60) ? text : hostileText(text, this.#identity.url, echo));
  }

  #send(raw) {
    const transaction = decoded.get(raw);
    // Even a node that refuses the bytes has seen them, and may pass them on.
    this.#chain.seen.set(transaction.hash, transaction);
    if (this.#tells('drops_and_errs')) throw this.#anyError(raw);
    if (this.#tells('drops_and_accepts')) return transaction.hash;
    if (this.#tells('wants_more_fee')) throw new NodeError('transaction underpriced');
    const refusal = this.#chain.submit(transaction);
    if (this.#tells('takes_and_errs')) throw this.#anyError(raw);
    if (refusal) throw new NodeError(refusal);
    return transaction.hash;
  }

  #read(method, params) {
    const reads = (how) =>
      evmReads(this.#chain, { ...this.#identity, hidden: this.#chain.hiddenLogs.value, ...how });
    const behind = 1 + this.#world.random.below(8);
    if (this.#tells('errs_on_reads')) throw this.#anyError('');
    if (method === 'eth_getTransactionReceipt' && this.#tells('null_receipts')) return null;
    if (method === 'eth_getTransactionCount' && this.#tells('old_nonce'))
      return reads({ behind })[method](params[0], 'latest');
    const how = { behind: this.#tells('lags') ? behind : 0, orphans: this.#tells('orphan_receipts') };
    return reads(how)[method](...params);
  }
}
