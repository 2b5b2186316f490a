import * as z from 'zod';
import { UGNOT } from '../../../chains/gno/coins.js';
import { routeOf } from '../../../chains/gno/connection.js';
import { hasCode, WaybillError } from '../../../core/errors.js';
import { assertFreshBlock } from '../../../core/freshness.js';
import { transfersOf } from '../../../core/intent.js';
import {
  assertNotFrozen,
  checkNothingIncoming,
  laneOptionsOf,
  refresh,
  removeAccount,
} from '../../../engine/index.js';
import { WRITES } from '../../../tools/annotations.js';
import type { Context } from '../../../tools/tool.js';
import { gnoOf } from '../context.js';
import { isTestnet, type Profile } from '../profiles/profile.js';
import { agentKey, type BoundKey, keysOn, latestRequest } from './signers.js';
import { defineGnoTool, optionalString, WRITE_ERRORS } from './tool.js';
import { write } from './write.js';

/**
 * A node's empty balance counts only if it is in sync and on the key's chain history. If a tool added the profile,
 * the user's own nodes must agree.
 */
async function holdingsOf(context: Context, profile: Profile, key: BoundKey) {
  const { engine } = context;
  const gno = gnoOf(context);
  const usersOwn = gno
    .profiles()
    .filter(({ chainId, source }) => chainId === profile.chainId && source !== 'tool');
  const balances = await Promise.all(
    [profile, ...(profile.source === 'tool' ? usersOwn : [])].map(async (each) => {
      const { history } = await engine.read((state) => laneOptionsOf(state, key, routeOf(each.rpcUrl)));
      const driver = engine.driver(key.chain);
      await driver.observe(history, async ({ head }) =>
        assertFreshBlock(driver.info, head, engine.clock.now()),
      );
      return gno.query(each, (client) => client.balances(key.signer));
    }),
  );
  // An earlier call's sweep may have emptied it, so the journal is brought up to date after the read.
  await refresh(engine, key);
  return balances.find((coins) => coins.size > 0) ?? new Map<string, bigint>();
}

/** What the key's latest sweep moved, if that is confirmed. It may be an earlier call's. */
function sweptFrom({ engine }: Context, key: BoundKey) {
  return engine.read((state) => {
    const sweep = latestRequest(state, key, 'gno_sweep');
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
    sweep_to: optionalString(64).describe('The name of the key that receives the funds.'),
    force: z
      .boolean()
      .optional()
      .describe('Abandon the funds. Once the home has an operator, only they can.'),
  },
  profiles: { accepts: isTestnet },
  annotations: WRITES,
  connectTokens: 'none',
  errors: [
    ...WRITE_ERRORS,
    'key_deletion_unsupported',
    'invalid_sweep_target',
    'key_has_funds',
    'account_in_use',
    'account_not_found',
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
    const since = force && !target ? undefined : await checkNothingIncoming(context.engine, key.accountId);
    let coins = await holdingsOf(context, profile, key);
    if (coins.size > 0 && target) {
      const operation = { type: 'gno_sweep', to: target.signer };
      const { written: sweep } = await write(context, profile, { key, recipient: target, operation });
      if (sweep.state !== 'confirmed') return { ...sweep, deleted: false };
      // More may have arrived while the sweep was pending.
      coins = await holdingsOf(context, profile, key);
    }
    const balance = Number(coins.get(UGNOT) ?? 0n);
    if (coins.size > 0 && (target || !force)) {
      const others = await context.engine.read((state) =>
        keysOn(state, profile, 'agent').filter((other) => other.name !== name),
      );
      throw new WaybillError('key_has_funds', {
        message: `The key holds ${balance}ugnot.`,
        hint: 'Give sweep_to to move them to another key, or force to abandon them.',
        key: name,
        address: key.signer,
        balance_ugnot: balance,
        sweep_target: others[0]?.name,
      });
    }
    const abandons = coins.size > 0 && !target;
    // A frozen home cannot sweep. Abandoning is refused too, or it would be an agent's only option.
    if (abandons) await context.engine.read(assertNotFrozen);
    const outcome = abandons ? { abandoned_balance_ugnot: balance } : await sweptFrom(context, key);
    await removeAccount(context.engine, context.actor, key.accountId, { force: abandons, since }).catch(
      (error: unknown) => {
        if (!hasCode(error, 'operator_required')) throw error;
        throw new WaybillError(error.code, {
          message: error.message,
          hint: `Give sweep_to, or ask an operator to run \`waybill account delete ${key.accountId} --force\`.`,
        });
      },
    );
    return { deleted: true, deleted_key: name, deleted_address: key.signer, ...outcome };
  },
});
