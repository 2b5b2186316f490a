import { startSite } from './site.js';

const DAY_SECONDS = 86_400;

const isAddress = (text) => /^g1[a-z0-9]{38}$/.test(text);

/**
 * gnomcp's agentfaucet. `grant(address, amount)` makes the grant and returns its hash; if it throws, the send failed.
 * Setting `faucet.losesReplies` makes it hang up after each grant.
 */
export async function startAgentFaucet({ chainId, grant, amount = 10_000_000n, perAddress = 1 }) {
  const grants = [];
  const faucet = await startSite(async ({ method, path, body }) => {
    if (method === 'GET' && path === '/health') return { body: 'ok' };
    if (method === 'GET' && path === '/limits')
      return {
        body: { grant_ugnot: Number(amount), per_address: { max: perAddress, window_seconds: DAY_SECONDS } },
      };
    if (method !== 'POST' || path !== '/fund') return { status: 404, body: '404 page not found' };
    const { address, chain_id } = JSON.parse(body);
    if (chain_id !== chainId) return { status: 403, body: 'faucet: chain-id does not match this faucet' };
    if (!isAddress(address)) return { status: 400, body: 'faucet: invalid recipient address' };
    if (grants.filter((granted) => granted === address).length >= perAddress) {
      return {
        status: 429,
        headers: { 'retry-after': DAY_SECONDS },
        body: {
          error: 'faucet: address in cooldown',
          retry_after_seconds: DAY_SECONDS,
          limit: 'per_address',
        },
      };
    }
    try {
      const hash = await grant(address, amount);
      grants.push(address);
      return faucet.losesReplies ? 'hang up' : { body: { tx_hash: hash, amount_ugnot: Number(amount) } };
    } catch {
      return { status: 502, body: 'faucet: dispense failed' };
    }
  });
  return Object.assign(faucet, { grants, losesReplies: false });
}

/** gnolang/faucet, which speaks JSON-RPC and tells no hash. `grant` and `losesReplies` are as above. */
export async function startDripFaucet({ grant, amount = 1_000_000n }) {
  const grants = [];
  const faucet = await startSite(async ({ method: verb, path, body }) => {
    if (verb !== 'POST' || path !== '/') return { status: 404, body: '404 page not found' };
    const { id, method, params } = JSON.parse(body);
    const error = (code, message) => ({ body: { jsonrpc: '2.0', id, error: { code, message } } });
    if (!Number.isInteger(id) || id < 0) return { status: 400, body: 'Invalid request body' };
    if (method !== 'drip') return error(-32601, 'unknown faucet method');
    if (!isAddress(params?.[0])) return error(-32602, 'invalid beneficiary address');
    try {
      await grant(params[0], amount);
      grants.push(params[0]);
      const result = 'successfully executed faucet transfer';
      return faucet.losesReplies ? 'hang up' : { body: { jsonrpc: '2.0', id, result } };
    } catch (cause) {
      return error(-32000, cause.message);
    }
  });
  return Object.assign(faucet, { grants, losesReplies: false });
}
