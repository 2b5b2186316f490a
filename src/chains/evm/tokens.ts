import type { Address, Hex } from 'viem';
import { formatAmount, UNLIMITED } from '../../core/amounts.js';
import type { NamedToken } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Inflow, Outflow } from '../../core/intent.js';
import { ASK_AGAIN, SHOW_LIMITS } from '../../core/next-step.js';
import type { Endpoint } from '../rpc/endpoint.js';
import { RpcError } from '../rpc/faults.js';
import { NOBODY, parseAddress } from './address.js';
import { erc20, wordOf } from './erc20.js';
import { run } from './execution.js';
import { NATIVE, NATIVE_DECIMALS } from './native.js';
import type { Network, Node } from './node.js';
import { Data, Quantity } from './schemas.js';
import { STABLECOINS } from './stablecoins.js';

// With more, not even one whole unit fits in a word.
const MOST_DECIMALS = 77n;

/** An asset as outflows and inflows describe it. */
export interface Asset {
  asset: string;
  assetName?: string;
  decimals: number;
}

export const COIN: Asset = { asset: NATIVE, decimals: NATIVE_DECIMALS };

const sameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();

/** A configured name takes the place of the table's. */
export function namedTokens(chainId: number, configured: readonly NamedToken[] = []): NamedToken[] {
  const table = STABLECOINS[chainId] ?? [];
  return [
    ...configured.map((token) => ({ ...table.find(({ address }) => address === token.address), ...token })),
    ...table.filter(({ name }) => !configured.some((token) => sameName(token.name, name))),
  ];
}

/** `native`, or a checksummed address. It contacts no node. */
export function parseAsset(
  { id, chainId, tokens }: Pick<Network, 'id' | 'chainId' | 'tokens'>,
  text = '',
  field = 'asset',
): string {
  if (text === NATIVE) return NATIVE;
  if (/^0x/i.test(text)) return parseAddress(text, field, chainId);
  const named = tokens.find(({ name }) => sameName(name, text));
  if (named) return named.address;
  throw new WaybillError('unsupported_asset', {
    message: `${field} is neither a token's address nor a name that ${id} has: ${[NATIVE, ...tokens.map(({ name }) => name)].join(', ')}.`,
    hint: 'The coin is "native", whatever its symbol. Give one of those names, or the token\'s address. The operator can name a token under `tokens` in config.toml.',
  });
}

function notAToken(address: string, why: string): WaybillError {
  return new WaybillError('unsupported_asset', {
    message: `${address} cannot be used as a token here: ${why}.`,
    hint: 'Check the address, and that it is the one for this chain.',
  });
}

/** Undefined if that is no token's number of decimals. */
export function tokenOf({ tokens }: Network, address: string, decimals?: bigint): Asset | undefined {
  if (decimals === undefined || decimals > MOST_DECIMALS) return undefined;
  const named = tokens.find((token) => token.address === address);
  // A node that could move the decimal point could turn 1 into a million.
  if (named?.decimals !== undefined && BigInt(named.decimals) !== decimals) {
    const why = `the node gives it ${decimals} decimals, and ${named.name} has ${named.decimals}`;
    throw notAToken(address, why);
  }
  return { asset: address, ...(named && { assetName: named.name }), decimals: Number(decimals) };
}

/** Undefined if the contract reverts or gives no number. */
export async function readWord(node: Node, to: string, data: Hex): Promise<bigint | undefined> {
  const answer = await run(node, 'eth_call', Data, { to, data });
  return answer instanceof RpcError ? undefined : wordOf(answer);
}

/** Describes what `parseAsset` gave. A token's decimals come from the chain. */
export async function readAsset(node: Node, asset: string): Promise<Asset> {
  if (asset === NATIVE) return COIN;
  const token = tokenOf(node.network, asset, await readWord(node, asset, erc20.decimals()));
  if (token) return token;
  throw notAToken(asset, `it does not tell its decimals on ${node.network.id}`);
}

/** `asset` is what `parseAsset` gave. */
export async function readBalance(node: Node, asset: string, owner: string): Promise<bigint> {
  if (asset === NATIVE) return node.endpoint.read(Quantity, 'eth_getBalance', owner, node.at);
  const balance = await readWord(node, asset, erc20.balanceOf(owner));
  if (balance !== undefined) return balance;
  throw notAToken(asset, `it does not tell balances on ${node.network.id}`);
}

/** A chain that has no coin may give every address one huge balance, to satisfy wallets. */
export const isPlaceholder = async (endpoint: Endpoint, balance: bigint): Promise<boolean> =>
  balance >= UNLIMITED && balance === (await endpoint.read(Quantity, 'eth_getBalance', NOBODY, 'latest'));

export function holdsTooLittle(owner: string, holding: string): WaybillError {
  return new WaybillError('insufficient_funds', {
    message: `${owner} holds ${holding}, which is less than the amount.`,
    hint: [
      'First check that the amount is in whole units, not base units, and within the limits.',
      SHOW_LIMITS,
      'If it is, fund the account.',
      ASK_AGAIN,
    ],
  });
}

export async function readAllowance(
  node: Node,
  token: string,
  owner: string,
  spender: string,
): Promise<bigint> {
  const allowance = await readWord(node, token, erc20.allowance(owner, spender));
  if (allowance !== undefined) return allowance;
  throw notAToken(token, `it does not tell allowances on ${node.network.id}`);
}

/** What follows an amount in a summary. The address is always there, since a name is only what this home calls it. */
export function formatAsset({ asset, assetName }: Asset): string {
  if (asset === NATIVE) return 'native asset units';
  return assetName ? `${assetName} (${asset})` : `of the token ${asset}`;
}

export const formatSum = (asset: Asset, amount: bigint | string): string =>
  `${formatAmount(amount, asset.decimals)} ${formatAsset(asset)}`;

export const formatFlow = (flow: Inflow | Outflow): string => formatSum(flow, flow.amountBaseUnits);

export const asAddress = (checked: string | undefined): Address => checked as Address;
