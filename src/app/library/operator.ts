import * as z from 'zod';
import { operatorRequired } from '../../access/refusals.js';
import type { Home } from '../../config/home.js';
import { AccountName, DigestArgument, Hash, Id, Memo, WaitSeconds } from '../../core/fields.js';
import { openOperator } from '../../custody/operator-keys.js';
import {
  accountIdOf,
  accountNotFound,
  approve,
  exportAccount,
  freeze,
  NO_WAIT,
  reject,
  sealedKeyOf,
  unfreeze,
  waitFor,
} from '../../engine/index.js';
import { accountView } from '../../queries/accounts-view.js';
import { type ExportRow, exportRows } from '../../queries/audit/export.js';
import { Filter, isAddress } from '../../queries/audit/filter.js';
import { inspectJournal } from '../../queries/inspection.js';
import { viewOf } from '../../queries/transaction-view.js';
import { chooseAccount } from '../../tools/implied.js';
import type { Session } from '../../tools/session.js';
import { parseInput, waitOptionsOf, withAccountId } from '../../tools/tool.js';

const Credentials = z.strictObject({ passphrase: z.string().optional(), operator: z.string().optional() });
type Credentials = z.infer<typeof Credentials>;

const Approve = Credentials.extend({
  requestId: Id,
  digest: DigestArgument,
  passphrase: z.string(),
  duplicateOf: z.array(Hash).default([]),
  waitSeconds: WaitSeconds,
});
const Reject = z.strictObject({ requestId: Id, reason: Memo.default('No reason was given.') });
const Freeze = z.strictObject({ reason: Memo.optional() });
const Export = Credentials.extend({ accountId: AccountName.optional() });

/** What an operator does in the CLI. Each act that needs their signature there needs their passphrase here. */
export function operatorActs(session: Session) {
  const { engine, actor } = session;

  async function unlock({ operator, passphrase }: Credentials) {
    const key = await sealedKeyOf(engine, operator);
    if (passphrase === undefined) throw operatorRequired().with({ hint: "Give an operator's passphrase." });
    return openOperator(key, passphrase);
  }

  const unlockIfAny = async (credentials: Credentials) =>
    (await engine.read(({ operators }) => operators.size > 0)) ? unlock(credentials) : undefined;

  return {
    /** `digest` is the one that the operator was shown. To pay a possible duplicate again, give its `duplicateOf` too. */
    async approve(given: z.input<typeof Approve>) {
      const { requestId, digest, duplicateOf, waitSeconds, ...credentials } = parseInput(Approve, given);
      const decision = {
        requestId,
        shown: { digest, suspects: duplicateOf },
        confirm: () => unlock(credentials),
      };
      const request = await approve(engine, actor, decision, NO_WAIT);
      return viewOf(engine, await waitFor(engine, request, waitOptionsOf(session, waitSeconds)));
    },

    async reject(given: z.input<typeof Reject>) {
      const { requestId, reason } = parseInput(Reject, given);
      return viewOf(engine, await reject(engine, actor, requestId, reason));
    },

    async freeze(given: z.input<typeof Freeze> = {}) {
      await freeze(engine, actor, parseInput(Freeze, given).reason);
    },

    async unfreeze(given: Credentials = {}) {
      const credentials = parseInput(Credentials, given);
      await unfreeze(engine, actor, () => unlockIfAny(credentials));
    },

    async exportAccount(given: z.input<typeof Export> = {}) {
      const input = await withAccountId(session, parseInput(Export, given));
      const { accountId } = await chooseAccount(session, input.accountId);
      const { account, secret } = await exportAccount(engine, actor, accountId, await unlockIfAny(input));
      const key = secret.type === 'mnemonic' ? { mnemonic: secret.value } : { privateKey: secret.value };
      return { ...accountView(account), ...key };
    },
  };
}

export async function auditRows(
  home: Home,
  session: Session,
  given: z.input<typeof Filter>,
): Promise<ExportRow[]> {
  const filter = parseInput(Filter, given);
  const accounts = await session.engine.read((state) => [...state.accounts.values()]);
  const account =
    filter.account && (isAddress(filter.account) ? filter.account : accountIdOf(accounts, filter.account));
  if (filter.account && !account) throw accountNotFound();
  return inspectJournal(home, async (source) => {
    const rows: ExportRow[] = [];
    for await (const row of exportRows(source, { ...filter, account })) rows.push(row);
    return rows;
  });
}
