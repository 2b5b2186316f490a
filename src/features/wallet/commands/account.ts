import { resolve } from 'node:path';
import * as z from 'zod';
import { SecureUrl } from '../../../config/schema.js';
import { mainAddress } from '../../../core/account.js';
import { AccountName, Label } from '../../../core/fields.js';
import { type RemoteKey, SIGNER_NAMES } from '../../../core/remote-signer.js';
import { parseSecret } from '../../../custody/secret.js';
import {
  accountOf,
  addAccount,
  addRemoteAccount,
  assertKeyHeld,
  deleteAccount,
  exportAccount,
} from '../../../engine/index.js';
import { type AccountView, accountView } from '../../../queries/accounts-view.js';
import { createAccount } from '../../../tools/accounts.js';
import { AccountAndChain } from '../../../tools/commands/choose.js';
import type { Cli } from '../../../tools/commands/cli.js';
import { defineCommand, flag, OperatorName, type Result } from '../../../tools/commands/command.js';
import { EXIT } from '../../../tools/commands/exit.js';
import { accountLines, quoted, table } from '../../../tools/commands/render.js';
import { chooseAccount } from '../../../tools/implied.js';
import { invoke } from '../../../tools/tool.js';
import { getAccount, listAccounts } from '../tools/accounts.js';

const label = Label.describe('A name for people.');
const accountId = AccountName.describe('Its id, label or address.');

function linesOf(account: AccountView) {
  const marked = Object.entries(account.addresses).map(([family, address]) => [
    family,
    account.canPayFrom.includes(family) ? address : `${address} (Waybill cannot pay from it)`,
  ]);
  const where = account.signer && { 'key in': SIGNER_NAMES[account.signer] };
  return accountLines({ ...account, addresses: { ...Object.fromEntries(marked), ...where } });
}

const shared = flag('The key is also used elsewhere: adopt the nonces used there without stopping.');

async function addRemote(
  cli: Cli,
  key: RemoteKey,
  about: { label: string; shared: boolean },
): Promise<Result> {
  const { engine, actor } = await cli.open('ignore');
  const value = accountView(await addRemoteAccount(engine, actor, key, about));
  return { value, lines: linesOf(value) };
}

export const accountCommands = [
  defineCommand({
    path: 'account create',
    summary: 'Make an account, and print its mnemonic once.',
    example: 'waybill account create --label primary',
    input: z.strictObject({ label: label.default('wallet') }),
    async run(cli, input) {
      const { account, secret } = await createAccount(await cli.open('ignore'), input.label);
      cli.terminal.err([
        'Put the mnemonic in an offline backup or a password manager now. Whoever has it has the funds.',
      ]);
      const view = accountView(account);
      return { value: { ...view, mnemonic: secret.value }, lines: [...linesOf(view), '', secret.value] };
    },
  }),

  defineCommand({
    path: 'account import',
    summary: 'Bring in a mnemonic or an EVM private key, from a hidden prompt or stdin.',
    example: 'password-manager-command | waybill account import --label imported',
    input: z.strictObject({
      label: label.default('imported'),
      shared,
    }),
    async run(cli, input) {
      const { engine, actor } = await cli.open('ignore');
      const secret = parseSecret(await cli.terminal.pasted('Mnemonic or private key'));
      const value = accountView(await addAccount(engine, actor, secret, { ...input, origin: 'imported' }));
      return { value, lines: linesOf(value) };
    },
  }),

  defineCommand({
    path: 'account add-kms',
    summary:
      'Add an account whose key stays in AWS KMS, and show its address. The AWS SDK finds its credentials as usual.',
    example: 'waybill account add-kms alias/treasury --region eu-west-1 --label treasury',
    input: z.strictObject({
      keyId: z.string().trim().min(1).max(2048).describe('The id, alias or ARN of an ECC_SECG_P256K1 key.'),
      region: z
        .string()
        .regex(/^[a-z0-9-]{1,32}$/, 'is not a region such as eu-west-1')
        .optional()
        .describe("Default: the ARN's, or the SDK's own setting."),
      endpoint: SecureUrl.optional().describe("In place of the region's own, such as a VPC endpoint."),
      label: label.default('kms'),
      shared,
    }),
    positional: ['keyId'],
    run: (cli, { label, shared, ...key }) => addRemote(cli, { type: 'aws_kms', ...key }, { label, shared }),
  }),

  defineCommand({
    path: 'account add-pkcs11',
    summary:
      'Add an account whose key stays in a PKCS#11 token, and show its address. The PIN is in WAYBILL_PKCS11_PIN.',
    example:
      'waybill account add-pkcs11 --module /usr/lib/softhsm/libsofthsm2.so --token vault --key treasury',
    input: z.strictObject({
      module: z.string().min(1).describe("The path of the maker's PKCS#11 library."),
      token: z.string().min(1).max(32).describe("The token's label."),
      key: z.string().min(1).max(256).describe('The label of a secp256k1 key pair on it.'),
      label: label.default('pkcs11'),
      shared,
    }),
    run: (cli, { label, shared, module, ...key }) =>
      addRemote(cli, { type: 'pkcs11', module: resolve(module), ...key }, { label, shared }),
  }),

  defineCommand({
    path: 'account list',
    summary: 'List the accounts.',
    example: 'waybill account list',
    input: z.strictObject({}),
    async run(cli) {
      const session = await cli.open('ignore');
      // The operator also sees the keys that are bound to one chain, which the wallet's tools leave out.
      const accounts = await session.engine.read((state) => [...state.accounts.values()].map(accountView));
      const value = { ...(await invoke(listAccounts, session, {})), accounts };
      cli.terminal.err([value.notice]);
      const rows = accounts.map((each) => [each.accountId, mainAddress(each), quoted(each.label)]);
      return { value, lines: table([['ACCOUNT', 'ADDRESS', 'LABEL'], ...rows]) };
    },
  }),

  defineCommand({
    path: 'account show',
    summary: "Show an account's addresses.",
    example: 'waybill account show <account-id>',
    input: z.strictObject({ accountId: AccountAndChain.account }),
    positional: ['accountId'],
    async run(cli, input) {
      const value = await invoke(getAccount, await cli.open('ignore'), input);
      return { value, lines: linesOf(value) };
    },
  }),

  defineCommand({
    path: 'account export',
    summary: "Print an account's mnemonic or private key, to back it up. The export is journalled.",
    example: 'waybill account export <account-id> | password-manager-command',
    input: z.strictObject({ accountId: AccountAndChain.account, operator: OperatorName }),
    positional: ['accountId'],
    async run(cli, input) {
      const session = await cli.open('ignore');
      const { accountId } = assertKeyHeld(await chooseAccount(session, input.accountId));
      const operator = await cli.operatorIfAny(session, input.operator);
      const { engine, actor } = session;
      const { account, secret } = await exportAccount(engine, actor, accountId, operator);
      const field = secret.type === 'mnemonic' ? 'mnemonic' : 'privateKey';
      return { value: { ...accountView(account), [field]: secret.value }, lines: [secret.value] };
    },
  }),

  defineCommand({
    path: 'account delete',
    summary:
      'Delete an account and its key. Refused while it has open requests or funds on a configured chain, or if an agent made it and it has never been exported.',
    example: 'waybill account delete <account-id>',
    input: z.strictObject({
      accountId,
      force: flag('Delete it whatever it holds. Funds are lost unless it was exported.'),
      yes: flag('Do not ask.'),
      operator: OperatorName,
    }),
    positional: ['accountId'],
    async run(cli, input) {
      const session = await cli.open('read');
      const found = await session.engine.read((state) => accountOf(state, input.accountId));
      const account = accountView(found);
      const remains =
        found.signer &&
        `Its key stays in ${SIGNER_NAMES[found.signer]}, and can still sign there. Waybill only forgets it.`;
      const shown = [
        ...linesOf(account),
        'Tokens that are neither named nor in the policy, and chains that are not configured, are not checked.',
        found.onlyCopy && 'Its key has never been exported, so the vault has the only copy.',
        remains,
      ];
      if (!(await cli.agrees(input, `Delete this account${remains ? '' : ' and its key'}?`, shown)))
        return EXIT.failed;
      const operator = input.force ? await cli.operatorIfAny(session, input.operator) : undefined;
      await deleteAccount(session.engine, session.actor, input.accountId, input.force, operator);
      return {
        value: { ...account, deleted: true },
        lines: [`Deleted account ${account.accountId}.`, remains],
      };
    },
  }),
];
