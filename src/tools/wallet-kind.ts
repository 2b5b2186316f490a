import type * as z from 'zod';
import type { CallKind } from '../chains/evm/kinds.js';
import { Chain } from '../chains/names.js';
import type { ErrorCode } from '../core/error-codes.js';
import { AccountName, Amount, Asset } from '../core/fields.js';
import type { Kind } from '../engine/index.js';
import type { Context } from './tool.js';

/** A kind of write that `simulate_transaction` takes. */
export interface WalletKind<Args extends z.ZodObject = z.ZodObject> extends Kind {
  /** Its `operation` argument, whose `type` is the kind's name. A field must mean the same in every kind, since they are listed as one object. */
  args: Args;
  /** Beyond those of any write. */
  errors?: readonly ErrorCode[];
}

/** A wallet's kind that is one call on an EVM chain. */
export const defineEvmKind = <Args extends z.ZodObject>(
  kind: Omit<WalletKind<Args>, 'flow'> & { evm: CallKind },
) => ({ ...kind, flow: 'transaction' as const });

export const AccountArgument = AccountName.optional().describe('Id, label or address, if several.');

export const ChainArgument = Chain.optional().describe('Such as base or eip155:8453, if several.');

/** The tool with which this caller pays. */
export const payingTool = ({ toolNames }: Context) =>
  toolNames?.includes('pay') ? 'pay' : 'simulate_transaction';

export const AssetArgument = Asset.describe('"native", or a token\'s name or address.');
export const AmountArgument = Amount.describe('Decimal string in whole units, such as "0.25".');

/** If Waybill wrote the calldata and every token is a named one, the tokens are trusted to do as it says. */
export const hasOnlyNamedAssets: Kind['trustsPartial'] = ({ outflows, inflows = [] }) =>
  [...outflows, ...inflows].every(({ asset, assetName }) => asset === 'native' || assetName !== undefined);
