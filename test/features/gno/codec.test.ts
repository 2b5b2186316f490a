import { ed25519 } from '@noble/curves/ed25519.js';
import { secp256k1 } from '@noble/curves/secp256k1.js';
import { describe, expect, test } from 'vitest';
import { addressOf, gpubOf, isGnoAddress, publicKeyOf } from '../../../src/chains/gno/address.js';
import { gnoCodec } from '../../../src/chains/gno/codec.js';
import { failureOf, replyOf } from '../../../src/chains/gno/failures.js';
import { inspect } from '../../../src/chains/gno/inspect.js';
import { AbciError, decodeExecution, JsonExecution } from '../../../src/chains/gno/results.js';
import { encodeTransaction, signBytes } from '../../../src/chains/gno/wire.js';
import { derivePublicKey } from '../../../src/custody/derive.js';
import vectors from '../../fixtures/gno/vectors.json' with { type: 'json' };
import {
  base64,
  decode,
  encode,
  sha256,
  signBytesOf,
  unbase64,
  ZERO_ADDRESS,
} from '../../support/gno/amino.js';

const { keys, txs, results, mnemonic } = vectors;
const BOX = 'gno.land/r/probe/box';

const named = (list) => list.map((each) => [each.name, each]);
const bytesOf = (name) => unbase64(txs.find((tx) => tx.name === name).tx_base64);

/** A recorded result, whichever of the node's three forms it has. */
function outcome(name) {
  const recorded = results[name];
  if (name.startsWith('simulate/')) return decodeExecution(unbase64(recorded));
  if (name.startsWith('sync/')) return { error: AbciError.parse(recorded.error), log: recorded.log };
  return JsonExecution.parse(recorded);
}

describe('keys', () => {
  test.each(Object.entries(keys))('%s has the address and gpub form that gnokey gives it', (_name, key) => {
    const publicKey = publicKeyOf(Buffer.from(key.public_key_hex, 'hex'));

    expect(publicKey).toEqual(key.public_key_json);
    expect(addressOf(publicKey)).toBe(key.address);
    expect(gpubOf(publicKey)).toBe(key.public_key_bech32);
    expect(isGnoAddress(key.address)).toBe(true);
  });

  test('a mnemonic gives the key that gnokey derives', async () => {
    expect(await derivePublicKey({ type: 'mnemonic', value: mnemonic }, 'gno')).toBe(
      keys.test1.public_key_hex,
    );
  });

  const { address, public_key_bech32: gpub } = keys.test1;
  test.each([
    ['a wrong checksum', `${address.slice(0, -1)}4`],
    ['upper case', address.toUpperCase()],
    ['a line break', `${address}\n`],
    ['a public key', gpub],
    ['nothing', ''],
  ])('%s is no address', (_what, text) => {
    expect(isGnoAddress(text)).toBe(false);
  });
});

describe('transactions', () => {
  test.each(named(txs))("%s has Go's sign bytes and encoding", (_name, tx) => {
    const { msgs, fee, memo, chain_id, account_number, sequence } = tx;
    const body = { msgs, fee, memo };
    const encoded = encodeTransaction(body, {
      publicKey: tx.include_pub_key ? keys[tx.key].public_key_json : undefined,
      signature: unbase64(tx.signature_base64),
      sessionAddress: tx.session_addr ?? ZERO_ADDRESS,
    });

    expect(Buffer.from(signBytes(body, { chain_id, account_number, sequence })).toString()).toBe(
      tx.sign_bytes_utf8,
    );
    expect(base64(encoded)).toBe(tx.tx_base64);
  });

  // We send one message and no memo.
  const ours = txs.filter(({ msgs, memo }) => msgs.length === 1 && memo === '');
  test.each(named(ours))(
    'signing what the codec asks for %s gives the recorded bytes and hash',
    (_name, tx) => {
      const key = keys[tx.key];
      const secret = Buffer.from(key.private_key_hex, 'hex');
      const call = {
        message: tx.msgs[0],
        accountNumber: tx.account_number,
        publicKey: key.public_key_json,
        sessionAddress: tx.session_addr,
      };
      const fees = { gasWanted: tx.fee.gas_wanted, gasFee: tx.fee.gas_fee.replace('ugnot', '') };

      const { message, assemble } = gnoCodec(tx.chain_id).encode(call, fees, Number(tx.sequence));
      const compact =
        key.type === 'ed25519'
          ? ed25519.sign(message, secret)
          : secp256k1.sign(message, secret, { prehash: false });
      const { bytes, hash } = assemble({ compact });

      const recorded = tx.without_session_field;
      expect(base64(compact)).toBe(tx.signature_base64);
      expect(sha256(bytes).toString('hex')).toBe(hash);
      expect(hash).toBe(recorded ? unbase64(recorded.hash_base64).toString('hex') : tx.hash_hex);
    },
  );

  test.each(named(txs))('the stand-in node reads %s as Go does', (_name, tx) => {
    const decoded = decode('Tx', unbase64(tx.tx_base64));
    const signed = signBytesOf(decoded, tx.chain_id, { number: tx.account_number, sequence: tx.sequence });

    expect(signed.toString()).toBe(tx.sign_bytes_utf8);
    expect(base64(encode('Tx', decoded))).toBe(tx.tx_base64);
  });

  test('a transaction in a block shows its signer, fee and the coins that it names', () => {
    expect(inspect(bytesOf('send'))).toMatchObject({
      signer: keys.test1.address,
      fee: 20_000n,
      transfers: [{ to: keys.test1_index1.address, asset: 'native', amountBaseUnits: '1000000' }],
    });
    expect(inspect(bytesOf('call_send_and_max_deposit')).transfers).toMatchObject([
      { to: BOX, asset: 'native' },
    ]);
    expect(inspect(bytesOf('send_two_denoms_not_broadcast')).transfers).toHaveLength(2);
    expect(inspect(bytesOf('addpkg'))).toMatchObject({ signer: keys.test1.address, transfers: [] });
  });

  test("a session's transaction is not taken for its master's", () => {
    expect(inspect(bytesOf('session_call_ed25519')).signer).toBe(
      `${keys.test1.address}/${keys.session_ed25519.address}`,
    );
  });

  test('bytes that are no transaction are passed over', () => {
    expect(inspect(bytesOf('send').subarray(0, 50))).toBeUndefined();
  });
});

describe('results', () => {
  const set = (size) => ({ type: 'Set', pkgPath: BOX, attributes: { size } });
  const deposit = (coins) => ({ type: '/tm.StorageDepositEvent', pkgPath: BOX, attributes: { coins } });
  const refund = (coins) => ({ type: '/tm.StorageUnlockEvent', pkgPath: BOX, attributes: { coins } });

  test('a simulation shows its result and gas', () => {
    const { error, data, gasWanted, gasUsed } = outcome('simulate/events');

    expect([error, data.toString(), gasWanted, gasUsed]).toEqual([
      undefined,
      '("helloworld" string)\n\n',
      20_000_000n,
      1_903_336n,
    ]);
  });

  test.each([
    ['simulate/events', [set('10'), deposit('4400ugnot')]],
    ['simulate/storage_refund', [set('0'), refund('5400ugnot')]],
    ['commit/call_escapes', [set('50'), deposit('7900ugnot')]],
    ['commit/call_empty_string_args', [set('0'), refund('5400ugnot')]],
  ])("%s shows the realm's events and the deposit", (name, events) => {
    expect(outcome(name).events).toEqual(events);
  });

  test.each([
    ['simulate/realm_panic', 'realm_panic', /^boom$/],
    ['tx/found_failed', 'realm_panic', /^boom$/],
    ['simulate/out_of_gas', 'out_of_gas', /^gas used \(1044367\) exceeds.*usage$/],
    ['commit/out_of_gas_in_message', 'out_of_gas', /^gas used \(1044467\) exceeds.*usage$/],
    ['simulate/addpkg_exists', 'package_exists', /^package already exists: gno.land\/r\/probe\/box$/],
    ['simulate/wrong_arg_count', 'invalid_call', /wrong number of arguments in call to Set: want 3 got 2$/],
    [
      'simulate/type_error',
      'type_check_failed',
      /^gno.land.*main.gno:2:26: cannot use.*declared and not used: x$/s,
    ],
    ['commit/deposit_too_small', 'deposit_too_low', /requires 20300ugnot for 203 bytes$/],
    ['commit/send_more_than_balance', 'insufficient_funds', /^insufficient account funds; .*ugnot$/],
    [
      'tx/included_but_failed_before_messages',
      'insufficient_funds',
      /^insufficient funds to pay for fees; .*ugnot$/,
    ],
    ['sync/unknown_account', 'insufficient_funds', /^account g1\w+ does not exist$/],
    ['simulate/session_scope_violation', 'scope_mismatch', /^msg vm\/exec .* bank\/send\]$/],
    ['sync/session_addpkg_denied', 'scope_mismatch', /\(privilege escalation\)$/],
    ['sync/session_over_spend_limit', 'session_limit_exceeded', /limit=1000000ugnot$/],
    ['sync/session_without_spend_limit', 'session_limit_exceeded', /^session has no spend limit .*\)$/],
    ['sync/session_expired', 'authentication_required', /^session expired: .*\d$/],
    ['sync/session_revoked', 'authentication_required', /^unknown session$/],
  ])('%s is %s, with its cause and no Go stack', (name, code, cause) => {
    expect(failureOf(outcome(name))).toEqual({ code, message: expect.stringMatching(cause) });
  });

  test.each([
    ['sync/insufficient_fee', 'underpriced', /^insufficient fees/],
    ['sync/cannot_pay_fee', 'unfunded', /^insufficient funds to pay for fees/],
    ['sync/unknown_account', 'unfunded', /does not exist$/],
    ['sync/sequence_too_high', 'refused', /sequence is not the next one/],
    ['sync/gas_above_block_limit', 'refused', /^invalid gas-wanted/],
    ['sync/session_scope_violation', 'refused', /not permitted by session/],
    ['sync/session_revoked', 'refused', /^unknown session$/],
    ['sync/undecodable', 'refused', /TxDecodeError/],
  ])('the reply to %s is read as %s', (name, kind, text) => {
    expect(replyOf(outcome(name))).toEqual({ kind, text: expect.stringMatching(text) });
  });
});
