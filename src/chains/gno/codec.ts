import { sha256 } from '@noble/hashes/sha2.js';
import { max, min } from '../../core/amounts.js';
import type { Codec } from '../../core/codec.js';
import { sha256 as sha256Hex } from '../../core/digest.js';
import type { Call, Fees } from '../../core/intent.js';
import { ugnot } from './coins.js';
import { messageHash } from './inspect.js';
import { partsOf } from './signer.js';
import {
  type Body,
  encodeMessage,
  encodeTransaction,
  type Message,
  type PublicKey,
  signBytes,
} from './wire.js';

export type GnoCall = {
  accountNumber: string;
  publicKey: PublicKey;
  sessionAddress?: string;
  message: Message;
  /** For a cancel, which needs little whatever the request does. */
  gasWanted?: string;
};

/** Only this driver writes calls for its chain, and the digest fixes them from then on. */
export const gnoCall = (call: Call): GnoCall => call as GnoCall;

export const feesOf = (gasWanted: bigint | string, gasFee: bigint): Fees => ({
  gasWanted: `${gasWanted}`,
  gasFee: `${gasFee}`,
});

/** The gas of one call varies with state, and this much is cheap. */
export const LIGHT_GAS = 10_000_000n;

export const gasFeeOf = (fees: Fees | undefined): bigint => BigInt(fees?.gasFee ?? 0);

export const bodyOf = (message: Message, fees: Fees): Body => ({
  msgs: [message],
  fee: { gas_wanted: fees.gasWanted ?? '0', gas_fee: ugnot(gasFeeOf(fees)) },
  memo: '',
});

/** A sequence is used up by any message that gets past the fee, even one that then fails. */
function harmless(message: Message, signer: string): Message {
  const { owner, session } = partsOf(signer);
  // A session may send only what its scope covers, so its cancel is a message of the same sort that does nothing.
  if (session && message['@type'] === '/vm.m_call') {
    return {
      '@type': '/vm.m_call',
      caller: owner,
      send: '',
      max_deposit: ugnot(1n),
      pkg_path: message.pkg_path,
      func: 'waybillCancel',
    };
  }
  if (session && message['@type'] === '/vm.m_run') {
    const files = [{ name: 'main.gno', body: 'package main\n\nfunc main() {}\n' }];
    return { ...message, max_deposit: ugnot(1n), package: { ...message.package, files } };
  }
  return { '@type': '/bank.MsgSend', from_address: owner, to_address: owner, amount: ugnot(1n) };
}

/** A pool never trades one transaction for another, so a higher fee helps only one that it has refused or lost. */
export function gnoCodec(chainId: string): Codec {
  return {
    // The whole fee is charged, whatever gas is used.
    worstCaseFee: (_call, fees) => gasFeeOf(fees),

    outbid(earlier) {
      const highest = max(0n, ...earlier.map(gasFeeOf));
      return feesOf(earlier.at(-1)?.gasWanted ?? '0', highest + highest / 8n + 1n);
    },

    fit: (_call, floor, market, budget) =>
      feesOf((market ?? floor).gasWanted ?? '0', max(gasFeeOf(floor), min(gasFeeOf(market), budget))),

    cancellation: (call, signer) => ({
      ...call,
      message: harmless(gnoCall(call).message, signer),
      gasWanted: `${LIGHT_GAS}`,
    }),

    callHash: (call) => messageHash(encodeMessage(gnoCall(call).message)),

    encode(call, fees, nonce) {
      const { message, accountNumber, publicKey, sessionAddress } = gnoCall(call);
      const body = bodyOf(message, fees);
      const signer = { chain_id: chainId, account_number: accountNumber, sequence: `${nonce}` };
      const signed = signBytes(body, signer);
      return {
        message: publicKey['@type'] === '/tm.PubKeyEd25519' ? signed : sha256(signed),
        assemble({ compact }) {
          const bytes = encodeTransaction(body, { publicKey, signature: compact, sessionAddress });
          return { bytes, hash: sha256Hex(bytes) };
        },
      };
    },
  };
}
