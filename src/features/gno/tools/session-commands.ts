import { gpubOf } from '../../../chains/gno/address.js';
import { LIGHT_GAS } from '../../../chains/gno/codec.js';
import { lightFee } from '../../../chains/gno/gas.js';
import type { Context } from '../../../tools/tool.js';
import { gnoOf } from '../context.js';
import type { Profile } from '../profiles/profile.js';
import { gnokey } from './gnokey.js';
import { type BoundKey, publicKeyFrom } from './signers.js';

export const gpub = (key: BoundKey) => gpubOf(publicKeyFrom(key));

export const sessionCommand = (
  verb: string,
  pubkey: string,
  flags: [string, string][],
  fee: bigint,
  profile: Profile,
) =>
  gnokey(
    ['session', verb],
    [['pubkey', pubkey], ...flags],
    { gasFee: `${fee}`, gasWanted: `${LIGHT_GAS}` },
    profile,
  );

export const writeFee = async (context: Context, profile: Profile) =>
  lightFee(await gnoOf(context).query(profile, (client) => client.gasPrice()));
