import * as z from 'zod';
import { assertReaches } from '../../../access/refusals.js';
import { ugnot } from '../../../chains/gno/coins.js';
import { gnoHint } from '../../../chains/gno/errors.js';
import { WaybillError } from '../../../core/errors.js';
import { newMnemonic } from '../../../custody/secret.js';
import { MAKES_AT_HOME, READS_HOME, WRITES } from '../../../tools/annotations.js';
import { gnoOf } from '../context.js';
import { isTestnet } from '../profiles/profile.js';
import { addKey, agentKey, assertKeyName, DEFAULT_KEY, keyExists, keysOn } from './signers.js';
import { defineGnoTool, IdempotencyKeyArgument, KEY_ERRORS, KeyName, WRITE_ERRORS } from './tool.js';
import { presentWrite, write } from './write.js';
import { sendFields } from './writes.js';

const TESTNETS = { accepts: isTestnet };

export const gnoKeyAddress = defineGnoTool({
  name: 'gno_key_address',
  description:
    "Give an agent key's address. On a development chain every name means the public test1 account.",
  input: { key: KeyName },
  annotations: READS_HOME,
  connectTokens: 'all',
  errors: ['unknown_profile', ...KEY_ERRORS],
  async run(context, profile, input) {
    const { accountId, signer } = await agentKey(context, profile, input.key);
    assertReaches(context.token, { accountId });
    return { address: signer };
  },
});

export const gnoKeyList = defineGnoTool({
  name: 'gno_key_list',
  description: "List the agent keys of the profile's chain.",
  input: {},
  annotations: READS_HOME,
  connectTokens: 'unbound',
  errors: ['unknown_profile'],
  async run(context, profile) {
    const keys = isTestnet(profile)
      ? await context.engine.read((state) => keysOn(state, profile, 'agent'))
      : [await agentKey(context, profile)];
    const listed = keys
      .map(({ name, signer }) => ({ name, address: signer }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    return { keys: listed, notice: context.token ? undefined : await gnoOf(context).oldKeysNotice(profile) };
  },
});

export const gnoKeyGenerate = defineGnoTool({
  name: 'gno_key_generate',
  description:
    "Make an agent key for the profile's testnet. It stays in the vault, signs on that chain only, and is never overwritten.",
  input: { key: KeyName },
  profiles: TESTNETS,
  annotations: MAKES_AT_HOME,
  connectTokens: 'none',
  errors: [
    'unknown_profile',
    'key_generation_unsupported',
    'invalid_key_name',
    'key_already_exists',
    'key_cap_reached',
  ],
  async run(context, profile, input) {
    if (!isTestnet(profile)) {
      throw new WaybillError('key_generation_unsupported', {
        message: 'A development chain signs with the public test1 key.',
        hint: 'Write without making a key, or name a testnet profile.',
      });
    }
    const name = input.key || DEFAULT_KEY;
    assertKeyName(name);
    const gno = gnoOf(context);
    const notice = await gno.oldKeysNotice(profile);
    if (notice) context.engine.parts.report(notice);
    // A new key of the same name would hide gnomcp's key, and so its funds.
    if (notice && gno.hasOldKey(profile, name)) {
      throw new WaybillError('key_already_exists', {
        message: `gnomcp already has a key named ${name} for this profile.`,
        hint: notice,
        key: name,
      });
    }
    const { signer } = await addKey(context, profile, {
      secret: newMnemonic(),
      as: { name },
      origin: 'created',
      admit(state) {
        const keys = keysOn(state, profile, 'agent');
        if (keys.some((key) => key.name === name)) throw keyExists(name);
        if (keys.length < gno.maxKeys) return;
        throw new WaybillError('key_cap_reached', {
          message: `This chain already has ${keys.length} agent keys.`,
          hint: gnoHint`Use one of them, or delete one with ${'gno_key_delete'}.`,
        });
      },
    });
    return { address: signer, notice, next: 'Fund it with gno_faucet_fund.' };
  },
});

export const gnoKeySend = defineGnoTool({
  name: 'gno_key_send',
  description: "Send ugnot from one of this chain's agent keys to another, and wait for the block.",
  input: {
    to: z.string().min(1).max(64).describe("The receiving key's name."),
    from: KeyName,
    amount: z.int().describe('In ugnot.'),
    idempotency_key: IdempotencyKeyArgument,
  },
  profiles: TESTNETS,
  annotations: WRITES,
  connectTokens: 'writing',
  errors: [...WRITE_ERRORS, 'invalid_amount', 'same_account', 'account_not_found'],
  async run(context, profile, { amount, idempotency_key: idempotencyKey, ...input }) {
    if (amount <= 0)
      throw new WaybillError('invalid_amount', {
        message: 'amount is not above zero.',
        hint: 'Give a whole number of ugnot.',
      });
    const key = await agentKey(context, profile, input.from);
    const recipient = await agentKey(context, profile, input.to);
    const to = recipient.signer;
    if (key.signer === to)
      throw new WaybillError('same_account', {
        message: 'Both names give one address.',
        hint: 'Name two different keys.',
        address: to,
      });
    const operation = { type: 'gno_send', to, ...sendFields(ugnot(`${amount}`)) };
    const { written } = await write(context, profile, { key, recipient, operation, idempotencyKey });
    return { ...written, from_address: key.signer, to_address: to, amount_ugnot: amount };
  },
  present: (result) => presentWrite(result, [`Amount: ${result.amount_ugnot}ugnot to ${result.to_address}`]),
});
