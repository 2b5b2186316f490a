import { type Coins, formatCoins, UGNOT, ugnot } from '../../../chains/gno/coins.js';
import type { SignedKind } from '../../../chains/gno/kinds.js';
import type { MemPackage } from '../../../chains/gno/wire.js';
import { WaybillError } from '../../../core/errors.js';
import type { Operation } from '../../../core/intent.js';

export const call: SignedKind = {
  build({ to = '', func = '', args = '[]', send = '' }, { owner, maxDeposit }) {
    const list = JSON.parse(args) as string[];
    return {
      message: {
        '@type': '/vm.m_call',
        caller: owner,
        send,
        max_deposit: maxDeposit,
        pkg_path: to,
        func,
        ...(list.length > 0 && { args: list }),
      },
      does: `Call ${func} of ${to} with ${list.length} argument(s)${send && ` and ${send}`}`,
    };
  },
};

export const run: SignedKind = {
  build: ({ source }, { owner, maxDeposit, attachment }) => ({
    message: {
      '@type': '/vm.m_run',
      caller: owner,
      send: '',
      max_deposit: maxDeposit,
      package: { name: 'main', path: '', files: [{ name: 'main.gno', body: attachment }] },
    },
    does: `Run the script with SHA-256 ${source}`,
  }),
};

export const addpkg: SignedKind = {
  build: ({ to = '', source }, { owner, maxDeposit, attachment }) => ({
    message: {
      '@type': '/vm.m_addpkg',
      creator: owner,
      package: JSON.parse(attachment) as MemPackage,
      send: '',
      max_deposit: maxDeposit,
    },
    does: `Deploy ${to}, whose files have SHA-256 ${source},`,
  }),
};

export const send: SignedKind = {
  build: ({ to = '', send = '' }, { owner }) => ({
    message: { '@type': '/bank.MsgSend', from_address: owner, to_address: to, amount: send },
    does: `Send ${send} to ${to}`,
  }),
};

/** A sweep is a send of everything but its own fee. */
function asSend({ to = '' }: Operation, coins: Coins, fee: bigint): Operation {
  const left = (coins.get(UGNOT) ?? 0n) - fee;
  const swept = new Map([...coins, [UGNOT, left] as const].filter(([denom]) => denom !== UGNOT || left > 0n));
  if (left >= 0n && swept.size > 0) return { type: 'gno_send', to, send: formatCoins(swept) };
  throw new WaybillError('insufficient_funds', {
    message: `The key holds no more than the fee of ${ugnot(fee)} for sweeping it.`,
    hint: 'Delete it with force.',
  });
}

export const sweep: SignedKind = {
  build: (operation, parts) => send.build(asSend(operation, parts.coins, parts.sendFee), parts),
  fixedFee: true,
};
