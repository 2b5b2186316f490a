import { verifyMessage } from 'viem';
import { createSiweMessage, parseSiweMessage, validateSiweMessage } from 'viem/siwe';
import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { makeHome } from '../../support/home.js';
import { SIGNED } from '../../support/operator/office.js';
import { CHAIN_ID } from '../../support/purchases/usdc.js';
import { startShop } from '../../support/purchases/world.js';
import { initOperator } from '../../support/set-up.js';

const SITE = { domain: 'app.example.com', nonce: 'abcd1234', idempotencyKey: 'login' };
const LISTED = { policy: () => 'sign_in_domains = ["App.Example.com"]' };

test('the signing and fetch tools are off by default', async () => {
  const { client } = await makeHome().server();

  expect((await client.listTools()).tools.filter(({ name }) => /^sign_|_url$/.test(name))).toEqual([]);
});

test('a listed domain gets a sign-in that viem accepts, journalled sealed, and the same one for the same key', async () => {
  const { server, address, journal, events } = await startShop(LISTED);

  const signed = await server.call('sign_in', { ...SITE, statement: 'Hello.' });

  const { message, signature } = signed;
  expect(validateSiweMessage({ ...SITE, address, message: parseSiweMessage(message) })).toBe(true);
  expect(await verifyMessage({ address, message, signature })).toBe(true);
  expect(await server.call('sign_in', { ...SITE, statement: 'Hello.' })).toEqual(signed);
  expect(events(signed)).toEqual(['Simulated', 'Approved', 'MessageSigned']);
  expect(journal()).not.toContain(signature.slice(2, 66));
  expect(await server.refusal('sign_in', { ...SITE, nonce: 'efgh5678' })).toMatchObject({
    code: 'idempotency_conflict',
  });
});

test("a site's own message is signed as it is, unless it is for another account or reaches beyond its domain", async () => {
  const { server, address } = await startShop(LISTED);
  const input = (fields) => ({
    message: createSiweMessage({
      ...SITE,
      address,
      chainId: CHAIN_ID,
      uri: 'https://app.example.com/in',
      version: '1',
      ...fields,
    }),
    idempotencyKey: JSON.stringify(fields),
  });
  const good = input({ resources: ['https://app.example.com/a'] });

  expect(await verifyMessage({ address, ...good, ...(await server.call('sign_in', good)) })).toBe(true);

  for (const [fields, code] of [
    [{ address: newAddress() }, 'invalid_arguments'],
    [{ chainId: 10 }, 'unsupported_chain'],
    [{ domain: 'app.example.com.evil.example' }, 'policy_denied'],
    [{ uri: 'https://bank.example' }, 'policy_denied'],
    [{ resources: ['urn:recap:abc'] }, 'policy_denied'],
  ])
    expect(await server.refusal('sign_in', input(fields))).toMatchObject({ code });
  expect(await server.refusal('sign_in', { ...SITE, statement: 'Hello.\n\nURI: x' })).toMatchObject({
    code: 'invalid_arguments',
  });
});

test('any other domain waits for the operator, who sees the text', async () => {
  const { server, home } = await startShop();
  await initOperator(home);

  const asked = await server.call('sign_in', SITE);
  expect([asked.waiting, asked.signature]).toEqual(['operator', undefined]);
  const waiting = server.call('sign_in', { ...SITE, waitSeconds: 45 });
  const { stdout, stderr } = await home.run(['requests', 'approve', asked.requestId, '--yes'], SIGNED);

  expect(stdout + stderr).toContain('| Nonce: abcd1234');
  expect(await waiting).toMatchObject({
    requestId: asked.requestId,
    signature: expect.stringMatching(/^0x/),
  });
});

test('readable text is signed, and hashes, hidden characters and imitations of a sign-in are not', async () => {
  const { server, home, address } = await startShop();
  const refused = [
    `0x${'ab'.repeat(32)}`,
    'ab cd '.repeat(16),
    'q83vEjRWeJCrze8SNFZ4kKvN7xI0VniQq83vEjRWeJA=',
    'x!#$ %&(*+,-./:;<=>?@[]^_{|}~AbC',
    'Pay \u202e 01',
    ' ',
    `app.example.com wants you to sign in with your Ethereum account:\n${address}`,
    'app.example.com ｗants  you to SIGN-IN',
    'Log in to app.example.com. Nonce: abcd1234',
  ];

  for (const message of refused)
    expect(await server.refusal('sign_message', { message, idempotencyKey: 'one' }), message).toMatchObject({
      code: 'message_refused',
    });

  for (const message of ['I agree to the terms of service.', 'この口座は私のものです。\n以上']) {
    const { signature } = await server.call('sign_message', { message, idempotencyKey: `${message.length}` });
    expect(await verifyMessage({ address, message, signature })).toBe(true);
  }
  await home.json(['freeze']);
  expect(await server.refusal('sign_message', { message: 'Hello.', idempotencyKey: 'one' })).toMatchObject({
    code: 'frozen',
  });
});
