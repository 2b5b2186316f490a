import * as z from 'zod';
import { UGNOT, ugnot } from '../../chains/gno/coins.js';
import { otherChain } from '../../chains/gno/node.js';
import { isTestnet, type Profile } from '../../config/gno/profile.js';
import { hasCode, WaybillError } from '../../core/errors.js';
import { transfersOf } from '../../core/intent.js';
import { newMnemonic } from '../../custody/secret.js';
import { removeAccount } from '../../engine/accounts.js';
import { refresh } from '../../engine/advance.js';
import { latestLink } from '../../engine/state.js';
import type { Context } from '../operation.js';
import { gnoOf } from './context.js';
import {
  addKey,
  agentKey,
  assertKeyName,
  type BoundKey,
  DEFAULT_KEY,
  KeyName,
  keyExists,
  keysOn,
} from './signers.js';
import { defineGnoTool, LOOKS, MAKES, RetryKey, WRITES } from './tool.js';
import { WRITE_ERRORS, write, writtenText } from './write.js';
import { sendFields } from './writes.js';

const TESTNETS = { accepts: isTestnet };
const OFFLINE = { ...LOOKS, openWorldHint: false };

export const gnoKeyAddress = defineGnoTool({
  name: 'gno_key_address',
  description:
    "Give an agent key's address. On a development chain every name means the public test1 account.",
  input: { key: KeyName },
  annotations: OFFLINE,
  errors: ['unknown_profile', 'agent_identity_unavailable', 'invalid_key_name'],
  run: async (context, profile, { key }) => ({ address: (await agentKey(context, profile, key)).signer }),
});

export const gnoKeyList = defineGnoTool({
  name: 'gno_key_list',
  description: "List the agent keys of the profile's chain.",
  input: {},
  annotations: OFFLINE,
  errors: ['unknown_profile'],
  async run(context, profile) {
    const keys = isTestnet(profile)
      ? await context.engine.ledger.read((state) => keysOn(state, profile, 'agent'))
      : [await agentKey(context, profile, undefined)];
    const listed = keys
      .map(({ name, signer }) => ({ name, address: signer }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    return { keys: listed, notice: await gnoOf(context).oldKeysNotice(profile) };
  },
});

export const gnoKeyGenerate = defineGnoTool({
  name: 'gno_key_generate',
  description:
    "Make an agent key for the profile's testnet. It stays in the vault, signs on that chain only, and is never overwritten.",
  input: { key: KeyName },
  profiles: TESTNETS,
  annotations: { ...MAKES, openWorldHint: false },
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
          hint: 'Use one of them, or delete one with gno_key_delete.',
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
    idempotency_key: RetryKey,
  },
  profiles: TESTNETS,
  annotations: WRITES,
  errors: [...WRITE_ERRORS, 'invalid_amount', 'same_account'],
  async run(context, profile, { amount, ...input }) {
    if (amount <= 0)
      throw new WaybillError('invalid_amount', {
        message: 'amount is not above zero.',
        hint: 'Give a whole number of ugnot.',
      });
    const [key, { signer: to }] = [
      await agentKey(context, profile, input.from),
      await agentKey(context, profile, input.to),
    ];
    if (key.signer === to)
      throw new WaybillError('same_account', {
        message: 'Both names give one address.',
        hint: 'Name two different keys.',
        address: to,
      });
    const operation = { type: 'gno_send', to, ...sendFields(ugnot(`${amount}`)) };
    const {
      text: _text,
      events: _events,
      ...written
    } = await write(context, profile, { key, operation, idempotencyKey: input.idempotency_key });
    return { ...written, from_address: key.signer, to_address: to, amount_ugnot: amount };
  },
  present: (result) => ({
    text: writtenText(result, undefined, [`Amount: ${result.amount_ugnot}ugnot to ${result.to_address}`]),
    structured: true,
  }),
});

async function holdingsOf(context: Context, profile: Profile, key: BoundKey) {
  const held = await gnoOf(context).query(profile, async (client) => {
    const [{ chainId }, coins] = await Promise.all([client.status(), client.balances(key.signer)]);
    if (chainId !== profile.chainId) throw otherChain(profile.chainId, chainId);
    return coins;
  });
  // An earlier call's sweep may be why it is empty, so the journal catches up afterwards.
  await refresh(context.engine, key);
  return held;
}

/** What the key's latest sweep moved, if that is confirmed. It may be an earlier call's. */
function sweptFrom({ engine }: Context, { accountId }: BoundKey) {
  return engine.ledger.read((state) => {
    const sweep = state.request(state.archive.resolve(latestLink(accountId, 'gno_sweep')));
    if (sweep?.state !== 'confirmed') return undefined;
    const swept = transfersOf(sweep.intent).find(({ asset }) => asset === 'native')?.amountBaseUnits;
    return {
      swept_ugnot: Number(swept ?? 0),
      swept_to: sweep.intent.operation.to,
      request_id: sweep.id,
      tx_hash: sweep.inclusion?.hash,
    };
  });
}

export const gnoKeyDelete = defineGnoTool({
  name: 'gno_key_delete',
  description:
    'Delete an agent key. If it holds funds, sweep them to another key, or abandon them with force. The key goes only once its sweep is confirmed.',
  input: {
    key: z.string().min(1).max(64),
    sweep_to: z.string().max(64).optional().describe('The name of the key that receives the funds.'),
    force: z
      .boolean()
      .optional()
      .describe('Abandon the funds. Once the home has an operator, only they can.'),
  },
  profiles: TESTNETS,
  annotations: WRITES,
  errors: [
    ...WRITE_ERRORS,
    'key_deletion_unsupported',
    'invalid_sweep_target',
    'key_has_funds',
    'account_in_use',
    'operator_required',
  ],
  async run(context, profile, { key: name, sweep_to, force = false }): Promise<object> {
    if (!isTestnet(profile))
      throw new WaybillError('key_deletion_unsupported', {
        message: 'The public test1 key cannot be deleted.',
        hint: 'Name a testnet profile.',
      });
    if (sweep_to === name)
      throw new WaybillError('invalid_sweep_target', {
        message: 'A key cannot be swept to itself.',
        hint: 'Name another key.',
        key: name,
      });
    const key = await agentKey(context, profile, name);
    const target = sweep_to ? await agentKey(context, profile, sweep_to) : undefined;
    let coins = await holdingsOf(context, profile, key);
    if (coins.size > 0 && target) {
      const {
        text: _text,
        events: _events,
        ...sweep
      } = await write(context, profile, { key, operation: { type: 'gno_sweep', to: target.signer } });
      if (sweep.state !== 'confirmed') return { ...sweep, deleted: false };
      // More may have arrived while the sweep was pending.
      coins = await holdingsOf(context, profile, key);
    }
    const balance = Number(coins.get(UGNOT) ?? 0n);
    if (coins.size > 0 && (target || !force)) {
      const others = await context.engine.ledger.read((state) =>
        keysOn(state, profile, 'agent').filter((other) => other.name !== name),
      );
      const details = {
        key: name,
        address: key.signer,
        balance_ugnot: balance,
        sweep_target: others[0]?.name,
      };
      throw new WaybillError('key_has_funds', {
        message: `The key holds ${balance}ugnot.`,
        hint: 'Give sweep_to to move them to another key, or force to abandon them.',
        ...details,
      });
    }
    const abandons = coins.size > 0 && !target;
    const outcome = abandons ? { abandoned_balance_ugnot: balance } : await sweptFrom(context, key);
    await removeAccount(context.engine, context.actor, key.accountId, abandons).catch((error: unknown) => {
      if (!hasCode(error, 'operator_required')) throw error;
      throw new WaybillError(error.code, {
        message: error.message,
        hint: `Give sweep_to, or ask an operator to run \`waybill account delete ${key.accountId} --force\`.`,
      });
    });
    return { deleted: true, deleted_key: name, deleted_address: key.signer, ...outcome };
  },
});
