import { encodeAbiParameters, keccak256, maxUint256, parseAbi, toHex, verifyTypedData } from 'viem';
import { expect, onTestFinished, test } from 'vitest';
import { createWaybill } from '../../../src/index.js';
import { newAddress } from '../../support/chain.js';
import { SIGNED } from '../../support/operator/office.js';
import { DOMAIN } from '../../support/purchases/seller.js';

import { CHAIN_ID, PERMIT2, placePermit2, USDC } from '../../support/purchases/usdc.js';
import { startShop } from '../../support/purchases/world.js';
import { initOperator } from '../../support/set-up.js';
import { contractAt } from '../../support/tokens.js';

const fields = (list) =>
  list.split(',').map((field) => ({ type: field.split(' ')[0], name: field.split(' ')[1] }));
const typed = (domain, message, types) => ({
  domain: { ...domain, chainId: CHAIN_ID },
  types: Object.fromEntries(Object.entries(types).map(([name, list]) => [name, fields(list)])),
  primaryType: Object.keys(types)[0],
  message,
});
const [OF_USDC, OF_PERMIT2] = [
  { ...DOMAIN, verifyingContract: USDC },
  { name: 'Permit2', verifyingContract: PERMIT2 },
];
const [SPENDER, DOLLAR] = [newAddress(), '1000000'];
const PERMIT2_ABI = parseAbi([
  'function permit(address, ((address token, uint160 amount, uint48 expiration, uint48 nonce) details, address spender, uint256 sigDeadline), bytes)',
  'function permitTransferFrom(((address token, uint256 amount) permitted, uint256 nonce, uint256 deadline), (address, uint256), address, bytes)',
]);

/** For each standard: its typed data for one dollar, and how its holder uses the signature. */
const STANDARDS = {
  'EIP-3009': {
    kind: 'transfer',
    data: (from, validBefore, more) =>
      typed(
        OF_USDC,
        {
          from,
          to: SPENDER,
          value: DOLLAR,
          validAfter: 0,
          validBefore,
          nonce: toHex(validBefore, { size: 32 }),
          ...more,
        },
        {
          TransferWithAuthorization:
            'address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce',
        },
      ),
    use: ({ submit }, message, signature) => submit({ ...message, signature }),
  },
  'EIP-2612': {
    kind: 'allowance',
    data: (owner, deadline, more) =>
      typed(
        OF_USDC,
        { owner, spender: SPENDER, value: DOLLAR, nonce: 0, deadline, ...more },
        { Permit: 'address owner,address spender,uint256 value,uint256 nonce,uint256 deadline' },
      ),
    use: ({ usdc }, { owner, spender, value, deadline }, signature) =>
      usdc.send('permit', owner, spender, value, deadline, signature),
  },
  'a Permit2 allowance': {
    kind: 'allowance',
    data: (_owner, sigDeadline) =>
      typed(
        OF_PERMIT2,
        {
          details: { token: USDC, amount: DOLLAR, expiration: sigDeadline, nonce: 0 },
          spender: SPENDER,
          sigDeadline,
        },
        {
          PermitSingle: 'PermitDetails details,address spender,uint256 sigDeadline',
          PermitDetails: 'address token,uint160 amount,uint48 expiration,uint48 nonce',
        },
      ),
    use: ({ chain, address }, message, signature) =>
      contractAt(chain, PERMIT2_ABI, PERMIT2).send('permit', address, message, signature),
  },
  'a Permit2 transfer': {
    kind: 'transfer',
    data: (_owner, deadline) =>
      typed(
        OF_PERMIT2,
        { permitted: { token: USDC, amount: DOLLAR }, spender: SPENDER, nonce: deadline, deadline },
        {
          PermitTransferFrom: 'TokenPermissions permitted,address spender,uint256 nonce,uint256 deadline',
          TokenPermissions: 'address token,uint256 amount',
        },
      ),
    use: ({ chain, address }, message, signature) =>
      contractAt(chain, PERMIT2_ABI, PERMIT2).sendFrom(
        SPENDER,
        'permitTransferFrom',
        message,
        [SPENDER, DOLLAR],
        address,
        signature,
      ),
  },
};

async function startSigning(rules = `spenders = ["${SPENDER}"]`) {
  const shop = await startShop({
    policy: () => `assets.USDC = { per_day = "1.5" }\n${rules}`,
    settings: 'confirmations = 2',
  });
  await placePermit2(shop.chain);
  // Set in storage, since a transaction of the account's would be a stranger's.
  const slot = (key, within) =>
    keccak256(encodeAbiParameters([{ type: 'address' }, { type: 'bytes32' }], [key, within]));
  await shop.chain.rpc(
    'anvil_setStorageAt',
    USDC,
    slot(PERMIT2, slot(shop.address, toHex(10, { size: 32 }))),
    toHex(maxUint256),
  );
  const call =
    (how) =>
    (typedData, idempotencyKey = 'one') =>
      shop.server[how]('sign_typed_data', { typedData, idempotencyKey });
  return { ...shop, soon: Math.floor(Date.now() / 1000) + 100, sign: call('call'), refusal: call('refusal') };
}

test.for(Object.keys(STANDARDS))(
  '%s counts from signing until it is dead, and stays counted once it is used',
  async (name) => {
    const { kind, data, use } = STANDARDS[name];
    const shop = await startSigning();
    const { home, address, pass, soon, sign, refusal, status, settle } = shop;
    const unused = await sign(data(address, soon));
    const later = data(address, soon + 1000);

    expect(await sign(data(address, soon))).toMatchObject({ state: 'signed', signature: unused.signature });
    expect((await status(unused)).preflight.outflows).toMatchObject([
      { kind, to: SPENDER, amount: '1', asset: USDC },
    ]);
    expect(await refusal(later, 'two')).toMatchObject({ rule: 'assets.USDC.per_day' });

    await pass(102);
    expect(await settle(unused)).toMatchObject({ state: 'failed', failureCode: 'signature_expired' });
    const used = await sign(later, 'two');
    await use(shop, later.message, used.signature);
    expect(await status(used)).toMatchObject({ state: 'signed' });
    await shop.chain.mine();
    expect(await status(used)).toMatchObject({ state: 'confirmed', final: false });

    expect(await settle(used)).toMatchObject({ state: 'confirmed' });
    const another = STANDARDS['EIP-3009'].data(address, soon + 1000, { nonce: toHex(1, { size: 32 }) });
    expect(await refusal(another, 'three')).toMatchObject({ rule: 'assets.USDC.per_day' });
    expect(await home.json(['audit', 'reconcile'])).toMatchObject({ discrepancies: [] });
    await home.json(['journal', 'verify']);
  },
);

test('of two permits with one nonce, only the one that the chain shows is taken as used', async () => {
  const { data, use } = STANDARDS['EIP-2612'];
  const shop = await startSigning();
  const [first, second] = ['1', '2'].map((value) => data(shop.address, shop.soon, { value }));
  const [lost, won] = [await shop.sign(first), await shop.sign(second, 'two')];

  await use(shop, second.message, won.signature);

  expect(await shop.settle(won)).toMatchObject({ state: 'confirmed' });
  expect(await shop.settle(lost)).toMatchObject({ state: 'unknown' });
});

test('policy and the chain are asked about a known type, and a look-alike is not taken for one', async () => {
  const { address, soon, refusal } = await startSigning(`recipients = ["${newAddress()}"]`);
  const [payment, permit] = ['EIP-3009', 'EIP-2612'].map(
    (name) => (more) => STANDARDS[name].data(address, soon, more),
  );
  const { types, domain } = permit();
  const refusals = [
    [payment(), { rule: 'recipients' }],
    [permit(), { rule: 'spenders' }],
    [payment({ to: USDC }), { code: 'invalid_arguments' }],
    [payment({ from: SPENDER }), { code: 'invalid_arguments' }],
    [payment({ validBefore: 5 }), { code: 'invalid_arguments' }],
    [payment({ value: 1e21 }), { code: 'invalid_arguments' }],
    [{ ...permit(), domain: { ...domain, version: '1' } }, { code: 'domain_mismatch' }],
    [{ ...permit(), domain: { ...domain, chainId: 10 } }, { code: 'unsupported_chain' }],
    [{ ...permit(), types: { Permit: types.Permit.toReversed() } }, { rule: 'typed_data' }],
    [
      { ...permit(), types: { ...types, EIP712Domain: fields('string name,address verifyingContract') } },
      { rule: 'typed_data' },
    ],
  ];

  for (const [index, [typedData, error]] of refusals.entries())
    expect(await refusal(typedData, `${index}`), `${index}`).toMatchObject(error);
});

test('any other type goes to the operator, who sees the fields that are hashed and no others', async () => {
  const { home, address, sign } = await startSigning();
  await initOperator(home);
  const order = typed(
    { name: 'Market' },
    { items: [{ id: '7' }], to: 'a\u200b\u{e0041}', note: 'Harmless' },
    { Order: 'Item[] items,string to', Item: 'uint8 id' },
  );

  const asked = await sign(order);
  expect(asked).toMatchObject({ waiting: 'operator', unhashedFields: ['message.note'] });
  const { stdout, stderr } = await home.run(['requests', 'approve', asked.requestId, '--yes'], SIGNED);

  expect(stdout + stderr).toContain('"id": "7"');
  expect(stdout + stderr).toContain('"to": "a\\u200b\\udb40\\udc41"');
  expect(stdout + stderr).not.toContain('Harmless');
  expect(await verifyTypedData({ ...order, address, signature: (await sign(order)).signature })).toBe(true);
});

test('a signed payment needs a nonce of its own and a payee that is no unlisted contract, and a freeze holds it back', async () => {
  const { home, address, soon, sign, refusal } = await startSigning();
  const payment = (more) => STANDARDS['EIP-3009'].data(address, soon, { value: '1', ...more });
  const permit2 = STANDARDS['a Permit2 transfer'].data(address, soon);

  expect(await refusal(payment({ to: PERMIT2 }))).toMatchObject({ rule: 'contract_recipients' });
  for (const [key, typedData] of Object.entries({ payment: payment(), permit2 })) {
    await sign(typedData, key);
    expect((await refusal(typedData, 'again')).message).toContain('its nonce is in another signature');
  }

  expect((await home.json(['audit', 'export'])).requests.at(-1)).toMatchObject({
    type: 'sign_payment',
    allowed: '1',
  });
  await home.json(['freeze']);
  expect(await refusal(permit2, 'permit2')).toMatchObject({ code: 'frozen' });
});

test('the library takes big integers, and an unlimited allowance is called that, with its end', async () => {
  const { home, address } = await startShop();
  await initOperator(home);
  const waybill = await createWaybill({ env: home.env });
  onTestFinished(() => waybill.close());

  const asked = await waybill.signTypedData({
    typedData: STANDARDS['EIP-2612'].data(address, maxUint256, { value: maxUint256 }),
    idempotencyKey: 'one',
  });

  expect(asked).toMatchObject({
    waiting: 'operator',
    summary: expect.stringContaining('an unlimited amount of USDC'),
    warnings: expect.arrayContaining([expect.stringContaining('until it is revoked')]),
  });
});
