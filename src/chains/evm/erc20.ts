import type { Address, Hex } from 'viem';
import { encodeFunctionData, getAddress, parseAbi, toEventSelector } from 'viem/utils';
import type { Movement } from '../../core/outcomes.js';
import { NATIVE } from './native.js';
import type { Log } from './schemas.js';

const abi = parseAbi([
  'function decimals() view returns (uint8)',
  'function balanceOf(address owner) view returns (uint256)',
  'function allowance(address owner, address spender) view returns (uint256)',
  'function transfer(address to, uint256 amount)',
  'function approve(address spender, uint256 amount)',
]);

/** Calldata for each of a token's functions. */
export const erc20 = {
  decimals: (): Hex => encodeFunctionData({ abi, functionName: 'decimals' }),
  balanceOf: (owner: string): Hex =>
    encodeFunctionData({ abi, functionName: 'balanceOf', args: [owner as Address] }),
  allowance: (owner: string, spender: string): Hex =>
    encodeFunctionData({
      abi,
      functionName: 'allowance',
      args: [owner as Address, spender as Address],
    }),
  transfer: (to: string, amount: bigint): Hex =>
    encodeFunctionData({ abi, functionName: 'transfer', args: [to as Address, amount] }),
  approve: (spender: string, amount: bigint): Hex =>
    encodeFunctionData({ abi, functionName: 'approve', args: [spender as Address, amount] }),
};

export type TokenMovement = Required<Movement>;

const SELECTORS = new Map<string, Movement['kind']>([
  ['0xa9059cbb', 'transfer'],
  ['0x095ea7b3', 'allowance'],
]);

export const TRANSFER_TOPIC = toEventSelector('Transfer(address,address,uint256)');
const TOPICS = new Map<string | undefined, Movement['kind']>([
  [TRANSFER_TOPIC, 'transfer'],
  [toEventSelector('Approval(address,address,uint256)'), 'allowance'],
]);

// EIP-7708: the chain itself logs each movement of its coin, as a transfer by this address.
export const COIN_LOGGER = '0xfffffffffffffffffffffffffffffffffffffffe';

const addressIn = (word: string): Address => getAddress(`0x${word.slice(-40)}`);

/** The first word of an answer. An address with no code gives none. */
export const wordOf = (data: string): bigint | undefined =>
  data.length >= 66 ? BigInt(data.slice(0, 66)) : undefined;

/** USDT returns nothing, so only an answer other than `true` is a refusal. */
export const isRefusal = (returned: string): boolean => returned !== '0x' && wordOf(returned) !== 1n;

/** What a call asks for, if it is a token's `transfer` or `approve`. Tokens ignore any bytes that follow. */
export function decodeTokenCall(
  from: string,
  { to, data }: { to?: string; data: string },
): TokenMovement | undefined {
  const kind = SELECTORS.get(data.slice(0, 10));
  const amount = wordOf(`0x${data.slice(74)}`);
  if (!kind || !to || amount === undefined) return undefined;
  const party = addressIn(data.slice(10, 74));
  return { kind, from, to: party, asset: getAddress(to), amountBaseUnits: `${amount}` };
}

/** The transfers to and from an address, and the allowances on its tokens, as the tokens themselves tell them. */
export function movementsIn(logs: readonly Log[], owner: string): TokenMovement[] {
  return logs.flatMap(({ address, topics: [topic, first, second, ...rest], data }) => {
    const [kind, amount] = [TOPICS.get(topic), wordOf(data)];
    // ERC-721 has the same events, with a third indexed field.
    if (!kind || !first || !second || rest.length > 0 || amount === undefined) return [];
    const [from, to] = [addressIn(first), addressIn(second)];
    if (from !== owner && (kind === 'allowance' || to !== owner)) return [];
    const asset = address === COIN_LOGGER ? NATIVE : getAddress(address);
    return { kind, from, to, asset, amountBaseUnits: `${amount}` };
  });
}

/** The log of a transaction's own value is its first, and would repeat what the transaction says. */
export function withoutValue(logged: TokenMovement[], sender: string, value: string): TokenMovement[] {
  const own = logged.find(({ asset, from }) => asset === NATIVE && from === sender);
  return own?.amountBaseUnits === value ? logged.filter((each) => each !== own) : logged;
}

/** The amount and the recipient are left open, since a tax changes the one and adds another. */
export const isLogged = (asked: TokenMovement, logged: readonly TokenMovement[]): boolean =>
  logged.some(({ kind, asset, from }) => kind === asked.kind && asset === asked.asset && from === asked.from);

// ERC-721, ERC-1155 and Permit2: things of value that no outflow can describe.
const OTHER_PROPERTY = new Set<string | undefined>(
  [
    'ApprovalForAll(address,address,bool)',
    'TransferSingle(address,address,address,uint256,uint256)',
    'TransferBatch(address,address,address,uint256[],uint256[])',
    'Approval(address,address,address,uint160,uint48)',
    'Approval(address,address,uint256)',
    'Transfer(address,address,uint256)',
  ].map((event) => toEventSelector(event)),
);

export function movesOtherProperty(log: Log, sender: string): boolean {
  const [topic, ...parties] = log.topics;
  // The owner comes first, or after an operator in the two events that have four topics and data.
  const owner = parties.length === 3 && log.data.length > 66 ? parties.slice(0, 2) : parties.slice(0, 1);
  return (
    OTHER_PROPERTY.has(topic) &&
    owner.some((party) => party.endsWith(sender.slice(2).toLowerCase())) &&
    movementsIn([log], sender).length === 0
  );
}
