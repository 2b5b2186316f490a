import { NodeConnection, routeOf } from '../../../src/chains/gno/connection.js';
import { gnoDriver } from '../../../src/chains/gno/driver.js';
import { parseAmount } from '../../../src/core/amounts.js';
import { simulate } from '../../../src/engine/commands/simulate.js';
import { DRIVER_KINDS } from '../../../src/features/gno/kinds/index.js';
import { addKey } from '../../../src/features/gno/tools/signers.js';
import { inputOf } from '../../../src/features/gno/tools/write.js';
import { viewOf } from '../../../src/queries/transaction-view.js';
import { base64 } from '../gno/amino.js';
import { BLOCK_MS, type SimulatedChain } from './chain.js';
import { addressOf, CHAIN_ID, GAS_PRICE, GnoBlocks, KEY, REALMS, SECRET } from './gno-blocks.js';
import { GnoNode, LIES } from './gno-node.js';

const PROFILE = { chainId: CHAIN_ID, rpcUrl: 'https://node.invalid' };
const DECIMALS = 6;
const SECRET_KEY = { type: 'private_key', value: `0x${SECRET.toString('hex')}` };

const SCRIPTED = [8, 9, 10].map((index) => addressOf(`recipient ${index}`));

const own = {
  addAccount: (context, about) =>
    addKey(context, PROFILE, { ...about, secret: SECRET_KEY, as: { name: 'payer' } }),
  operation(to, amount) {
    const send = `${parseAmount(amount, DECIMALS, 'amount')}ugnot`;
    // The deposit's cap counts against the daily limit, so a small one leaves the room for filling a gap.
    const call = { type: 'gno_call', to, func: 'Pay', args: '[]', send, maxDeposit: '100' };
    const script = { type: 'gno_run', to, send, script: `pay("${to}", "${send}")`, maxDeposit: '100' };
    return REALMS.includes(to) ? call : SCRIPTED.includes(to) ? script : { type: 'gno_send', to, send };
  },
  async simulate({ engine, actor }, { accountId, ...write }) {
    const { request } = await simulate(
      engine,
      actor,
      inputOf(PROFILE, { ...write, key: { accountId }, attachment: write.operation.script }),
    );
    return viewOf(engine, request);
  },
};

/** A lane keeps to one node, so there is only one. Some keys pay a realm, which can panic, and the rest an address, some of them by a script. */
export function simulatedGno(world): SimulatedChain {
  const chain = new GnoBlocks(world.time, (hash) => world.audit.isLost(hash));
  const node = new GnoNode(world, chain);

  return {
    id: `gno:${CHAIN_ID}`,
    decimals: DECIMALS,
    account: { secret: SECRET_KEY, address: KEY.address },
    secrets: [SECRET.toString('hex'), base64(SECRET)],
    usualCeiling: 4n * 10_000n * GAS_PRICE,
    recipient: (index) => REALMS[index] ?? addressOf(`recipient ${index}`),
    own,
    driver(process) {
      const route = new NodeConnection(CHAIN_ID, node.transport(process), process.clock);
      return gnoDriver(
        CHAIN_ID,
        new Map([[routeOf(PROFILE.rpcUrl), route]]),
        process.clock,
        CHAIN_ID === 'dev',
        DRIVER_KINDS,
      );
    },
    mined: () => chain.mined(),

    mine: () => chain.propose(),
    // A committed block is final. What can change here is a transaction's encoding, and with it its hash.
    reorg: (depth, lost) => chain.reencoding.cast(lost ? 'alone' : 'with its original', depth * BLOCK_MS),
    forgetPool: () => chain.drop(),
    resurrect() {
      const unused = [...chain.seen.values()].filter(({ nonce }) => nonce >= chain.sequence(KEY.address));
      if (unused.length > 0) chain.favoured.push(world.random.pick(unused).bytes);
    },
    stranger({ outbids, drains }) {
      const amount = drains ? (chain.balance(KEY.address) * 98n) / 100n : 1n;
      const message = {
        '@type': '/bank.MsgSend',
        from_address: KEY.address,
        to_address: addressOf('stranger'),
        amount: `${amount}ugnot`,
      };
      const { sequence } = (outbids ? chain.ledger : chain.checked).accounts[KEY.address];
      const bytes = chain.sign(KEY, message, { sequence, fee: `${20_000n * chain.gasPrice}ugnot` });
      if (outbids) chain.favoured.push(bytes);
      else chain.handle({ method: 'broadcast_tx_sync', params: { tx: base64(bytes) } });
    },
    refusePayments: (recipient, ms) => chain.refusing.cast(recipient, ms),
    raiseFees: (percent, ms) => chain.feePercent.cast(percent, ms),
    congest: (ms) => chain.congested.cast(true, ms),
    lie: ({ lie, percent, ms }) => node.lie.cast({ lie: LIES[lie % LIES.length], percent }, ms),
    calm() {
      for (const spell of [chain.refusing, chain.feePercent, chain.congested, chain.reencoding, node.lie])
        spell.lift();
      chain.staysFunded = true;
    },
  };
}
