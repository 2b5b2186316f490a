import { base64, decode, sha256, unbase64 } from '../gno/amino.js';
import { payeeOf } from './gno-blocks.js';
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
  'old_sequence',
  'no_results',
];

const SEND = 'broadcast_tx_sync';
const REFUSALS = ['Unauthorized', 'InsufficientFee', 'InsufficientFunds', 'UnknownAddress', 'Internal'];
const ERROR_TEXTS = [
  'Tx already exists in cache',
  'mempool is full',
  'signature verification failed',
  'Could not find tx result for hash',
  'timed out',
];

function signedSimulationIn({ params: { path, data } }) {
  const bytes = path === '.app/simulate' && unbase64(data);
  return bytes && unbase64(decode('Tx', bytes).signatures[0].signature).some(Boolean) ? [bytes] : [];
}

const networkError = (code) => Object.assign(new Error(code), { code });
const rpcError = (data) => ({ error: { code: -32603, message: 'Internal error', data } });

/** One RPC URL. While it has a lie, it tells it on some share of the calls, as a load balancer's nodes would. */
export class GnoNode {
  lie;
  #world;
  #chain;

  constructor(world, chain) {
    this.#world = world;
    this.#chain = chain;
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
    const sends = message.method === SEND;
    await process.reach(sends ? 'sending' : undefined);
    if (sends) check(() => this.#inspect(unbase64(message.params.tx)));
    // A simulation that carries a real signature gives the node a transaction that it could include.
    for (const bytes of [message].flat().flatMap(signedSimulationIn)) check(() => this.#inspect(bytes));
    const answer = (call) => ({
      ...(call.method === SEND ? this.#send(call) : this.#read(process, call)),
      id: call.id,
    });
    const serve = () => (Array.isArray(message) ? message.map(answer) : answer(message));

    const late = this.#tells('delivers_late');
    if (late) time.after(random.below(30_000), serve);
    if (late || this.#tells('loses_request')) {
      await process.clock.sleep(timeoutMs);
      throw networkError('ETIMEDOUT');
    }
    // What has left arrives even if its sender dies.
    await time.sleep(1 + random.below(60));
    if (this.#tells('rate_limits')) {
      await process.reach();
      return { status: 429, retryAfter: random.pick([undefined, '1', '20']), body: '' };
    }
    const body = JSON.stringify(serve());
    await process.reach(sends ? 'sent' : 'answered');
    if (this.#tells('loses_reply')) throw networkError('ECONNRESET');
    if (!this.#tells('answers_garbage')) return { status: 200, body };
    const wrong = JSON.stringify({ id: message.id, result: { error: null, hash: base64(sha256(body)) } });
    return { status: random.pick([200, 502]), body: random.pick([body.slice(0, -9), '<html>', wrong]) };
  }

  #inspect(bytes) {
    const transaction = this.#chain.inspect(bytes);
    this.#world.audit.sending(transaction);
    // Even a node that refuses the bytes has seen them, and may pass them on.
    this.#chain.seen.set(transaction.hash, transaction);
  }

  #anyText(echo) {
    const { random } = this.#world;
    const text = random.pick(ERROR_TEXTS);
    return random.chance(60) ? text : hostileText(text, echo);
  }

  #send(call) {
    const { random } = this.#world;
    const { tx } = call.params;
    const checked = (refusal, log = '') => ({
      result: {
        error: refusal && { '@type': `/std.${refusal}Error` },
        log,
        hash: base64(sha256(unbase64(tx))),
      },
    });
    const anyError = () =>
      random.chance(50) ? rpcError(this.#anyText(tx)) : checked(random.pick(REFUSALS), this.#anyText(tx));
    if (this.#tells('drops_and_errs')) return anyError();
    if (this.#tells('drops_and_accepts')) return checked(null);
    if (this.#tells('wants_more_fee')) return checked('InsufficientFee', 'insufficient fees');
    const reply = this.#chain.handle(call);
    return this.#tells('takes_and_errs') ? anyError() : reply;
  }

  #read(process, call) {
    const { random, audit } = this.#world;
    const { method, params } = call;
    if (this.#tells('errs_on_reads')) return rpcError(this.#anyText(''));
    if (params.path === '.app/simulate') {
      const reply = this.#chain.handle(call);
      const tx = decode('Tx', unbase64(params.data));
      // Before it is signed, a script can only be checked as far as its signature.
      const passed = tx.msg[0].package ? 'signature verification' : 'success:true';
      if (unbase64(reply.result.response.Value).includes(passed)) audit.simulated(process, payeeOf(tx));
      return reply;
    }
    if (method === 'tx' && this.#tells('no_results')) return this.#behind(Infinity, call);
    const lags =
      this.#tells('lags') || (params.path?.startsWith('auth/accounts') && this.#tells('old_sequence'));
    return lags ? this.#behind(1 + random.below(8), call) : this.#chain.handle(call);
  }

  /** Answers as a node that lacks the last blocks, and has heard nothing of the pool. */
  #behind(count, call) {
    const chain = this.#chain;
    const { blocks, results, pool } = chain;
    const height = Math.max(blocks.length - count, 2);
    Object.assign(chain, {
      blocks: blocks.slice(0, height),
      results: new Map([...results].filter(([, result]) => Number(result.height) <= height)),
      pool: [],
    });
    const reply = chain.handle(call);
    Object.assign(chain, { blocks, results, pool });
    return reply;
  }
}
