import { join } from 'shlex';
import { LIGHT_GAS } from '../../../chains/gno/codec.js';
import { ugnot } from '../../../chains/gno/coins.js';
import type { Message } from '../../../chains/gno/wire.js';
import type { Fees } from '../../../core/intent.js';
import type { Profile } from '../profiles/profile.js';

// No angle brackets, so that a shell still parses the command if it is pasted before this is filled in.
const KEY_NAME = 'YOUR_KEY_NAME';

/** A list repeats its flag, and undefined leaves it out. */
type Flags = Record<string, string | string[] | undefined>;

/** A gnokey command, quoted for a POSIX shell. */
function gnokey(verb: string[], flags: Flags, fees: Fees, profile: Profile, ...operands: string[]): string {
  const gas = { 'gas-fee': ugnot(fees.gasFee ?? '0'), 'gas-wanted': fees.gasWanted };
  const all: Flags = { ...flags, ...gas, remote: profile.rpcUrl, chainid: profile.chainId };
  const words = Object.entries(all).flatMap(([name, values = []]) =>
    [values].flat().flatMap((value) => [`--${name}`, value]),
  );
  return join(['gnokey', 'maketx', ...verb, ...words, '--broadcast', KEY_NAME, ...operands]);
}

/** The command with which a person would make the same write with a key of their own. */
export function commandFor(message: Message, fees: Fees, profile: Profile): string {
  if (message['@type'] === '/bank.MsgSend')
    return gnokey(['send'], { to: message.to_address, send: message.amount }, fees, profile);
  const deposit = { 'max-deposit': message.max_deposit };
  if (message['@type'] === '/vm.m_run') return gnokey(['run'], deposit, fees, profile, 'main.gno');
  if (message['@type'] === '/vm.m_addpkg')
    return gnokey(['addpkg'], { pkgpath: message.package.path, pkgdir: '.', ...deposit }, fees, profile);
  const { pkg_path: pkgpath, func, args, send } = message;
  return gnokey(['call'], { pkgpath, func, args, send: send || undefined, ...deposit }, fees, profile);
}

export const sessionCommand = (verb: string, flags: Flags, fee: bigint, profile: Profile): string =>
  gnokey(['session', verb], flags, { gasFee: `${fee}`, gasWanted: `${LIGHT_GAS}` }, profile);
