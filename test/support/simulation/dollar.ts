import { decodeFunctionData, domainSeparator, getAddress, pad, parseAbi, toEventSelector } from 'viem';
import { log, UNIT, word } from './market.js';

export const DOLLAR = getAddress(`0x${'d'.repeat(40)}`);
export const DOLLAR_DOMAIN = { name: '', version: '1', chainId: 1, verifyingContract: DOLLAR };
export const DOLLARS_PER_DAY = 9n * UNIT;

const SEPARATOR = domainSeparator({ domain: DOLLAR_DOMAIN });
const abi = parseAbi(
  [
    ...['decimals()', 'name()', 'version()', 'symbol()', 'DOMAIN_SEPARATOR()'],
    ...['balanceOf(address)', 'nonces(address)', 'authorizationState(address, bytes32)'],
  ].map((call) => `function ${call}`),
);

/** A token that takes EIP-3009 authorizations and EIP-2612 permits. Its state is in a block's `holdings`. */
export function readDollar(holdings, data) {
  const { functionName, args = [] } = decodeFunctionData({ abi, data });
  const answer = {
    decimals: 6,
    DOMAIN_SEPARATOR: BigInt(SEPARATOR),
    balanceOf: 1000n * UNIT,
    nonces: holdings.permits ?? 0,
    authorizationState: holdings[args[1]] ?? 0,
  }[functionName];
  return answer === undefined ? undefined : word(answer);
}

/** Changes `holdings` as a signed message would, and gives its logs. Undefined if it reverts. */
export function useMessage({ holdings, timestamp }, { from, to, value, nonce, validBefore, isPermit }) {
  if (timestamp >= validBefore || (isPermit ? nonce !== `${holdings.permits ?? 0}` : holdings[nonce]))
    return undefined;
  if (isPermit) {
    holdings.permits = Number(nonce) + 1;
    return [log(DOLLAR, 'Approval', from, to, BigInt(value))];
  }
  holdings[nonce] = 1;
  const topics = [toEventSelector('AuthorizationUsed(address,bytes32)'), pad(from.toLowerCase()), nonce];
  return [{ address: DOLLAR, topics, data: '0x' }, log(DOLLAR, 'Transfer', from, to, BigInt(value))];
}
