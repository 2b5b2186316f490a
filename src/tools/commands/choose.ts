import { Chain } from '../../chains/names.js';
import { AccountName } from '../../core/fields.js';
import { choosePlace } from '../implied.js';
import type { Session } from '../session.js';

export const AccountAndChain = {
  account: AccountName.optional().describe('Its id, label or address. Needed only when there are several.'),
  chain: Chain.optional().describe('Such as base or eip155:8453. Needed only when there are several.'),
};

export const chooseLane = (
  session: Session,
  input: { account?: string; chain?: string; idempotencyKey?: string },
) => choosePlace(session, { ...input, accountId: input.account });
