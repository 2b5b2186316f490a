import { parseEther } from 'viem/utils';

export const POLICY = 'assets.native = { per_transaction = "1", per_day = "1.5", ask_above = "0.8" }';
const [PER_TRANSACTION, PER_DAY, ASK_ABOVE] = ['1', '1.5', '0.8'].map((ether) => parseEther(ether));

/**
 * How payments behave under POLICY, with no code from the engine. Each method gives the
 * state or the error code that a call must give. Amounts must leave a margin for fees, which are not predicted.
 */
export class WalletModel {
  accounts = [];
  requests = [];

  latest(key) {
    return this.requests.findLast((request) => request.key === key);
  }

  paid(matches) {
    return this.requests
      .filter((request) => request.state === 'confirmed' && matches(request))
      .reduce((sum, { amount }) => sum + parseEther(amount), 0n);
  }

  balance(account) {
    const isOwn = (request) => request.account === account;
    const fees = this.requests.filter(isOwn).reduce((sum, { fee = 0n }) => sum + fee, 0n);
    return account.funds - this.paid(isOwn) - fees;
  }

  #obstacle({ account, amount }) {
    const wei = parseEther(amount);
    if (wei > this.balance(account)) return 'insufficient_funds';
    const today = this.paid((request) => request.account === account);
    return wei > PER_TRANSACTION || today + wei > PER_DAY ? 'policy_denied' : undefined;
  }

  simulate(asked) {
    const earlier = this.latest(asked.key);
    if (earlier && ['account', 'to', 'amount'].some((field) => earlier[field] !== asked[field]))
      return { code: 'idempotency_conflict' };
    if (earlier && !earlier.refusal) return { request: earlier };
    const code = this.#obstacle(asked);
    if (code === 'insufficient_funds') return { code };
    // A denial is journalled as a request, but takes no key.
    const request = code ? { state: 'failed' } : { ...asked, state: 'simulated' };
    this.requests.push(request);
    return { code, request };
  }

  /** `ending` is what the chain makes of it, if it is signed now. */
  execute(request, ending = 'confirmed') {
    if (request.state !== 'simulated') return { code: request.refusal, request };
    if (parseEther(request.amount) > ASK_ABOVE) return { request };
    const code = this.#obstacle(request);
    if (code) Object.assign(request, { state: 'failed', refusal: code });
    else Object.assign(request, { state: ending, nonce: this.signedBy(request.account) });
    return { code, request };
  }

  cancel(request) {
    if (request.state === 'confirmed') return { code: 'request_not_pending' };
    if (request.state === 'simulated')
      Object.assign(request, { state: 'cancelled', refusal: 'request_cancelled' });
    return { request };
  }

  signedBy(account) {
    return this.requests.filter((request) => request.account === account && 'nonce' in request).length;
  }
}
