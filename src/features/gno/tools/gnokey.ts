import { join } from 'shlex';
import { ugnot } from '../../../chains/gno/coins.js';
import type { Message } from '../../../chains/gno/wire.js';
import type { Fees } from '../../../core/intent.js';
import type { Profile } from '../profiles/profile.js';

// Plain words, so that the command still parses if it is pasted before they are filled in.
const KEY_NAME = 'YOUR_KEY_NAME';

type Flag = readonly [name: string, value: string | undefined];

/** A gnokey command, quoted for a POSIX shell. */
export function gnokey(
  verb: string[],
  flags: readonly Flag[],
  fees: Fees,
  { rpcUrl, chainId }: Profile,
  ...operands: string[]
): string {
  const all: Flag[] = [
    ...flags,
    ['gas-fee', ugnot(fees.gasFee ?? '0')],
    ['gas-wanted', fees.gasWanted],
    ['remote', rpcUrl],
    ['chainid', chainId],
  ];
  const words = all.flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, value]));
  return join(['gnokey', 'maketx', ...verb, ...words, '--broadcast', KEY_NAME, ...operands]);
}

/** The command with which a person would make the same write with a key of their own. */
export function commandFor(message: Message, fees: Fees, profile: Profile): string {
  if (message['@type'] === '/bank.MsgSend')
    return gnokey(
      ['send'],
      [
        ['to', message.to_address],
        ['send', message.amount],
      ],
      fees,
      profile,
    );
  const deposit: Flag = ['max-deposit', message.max_deposit];
  if (message['@type'] === '/vm.m_run') return gnokey(['run'], [deposit], fees, profile, 'main.gno');
  if (message['@type'] === '/vm.m_addpkg')
    return gnokey(['addpkg'], [['pkgpath', message.package.path], ['pkgdir', '.'], deposit], fees, profile);
  const args = (message.args ?? []).map((arg): Flag => ['args', arg]);
  return gnokey(
    ['call'],
    [
      ['pkgpath', message.pkg_path],
      ['func', message.func],
      ...args,
      ['send', message.send || undefined],
      deposit,
    ],
    fees,
    profile,
  );
}
