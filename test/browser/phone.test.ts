import { createHash, createPublicKey } from 'node:crypto';
import { join } from 'node:path';
import { verifyAuthenticationResponse } from '@simplewebauthn/server';
import canonicalize from 'canonicalize';
import { parseEther } from 'viem';
import { expect, test } from 'vitest';
import { RESET, startProxy } from '../support/faults/proxy.js';
import { startBoard, withQuorum } from '../support/operator/board.js';
import { bareMachine } from '../support/operator/fixture.js';
import { continued, journalSigner, readLines, writeLines } from '../support/operator/journal-file.js';
import { PASSPHRASE } from '../support/operator/office.js';
import { startPushService } from '../support/receiver.js';
import { startServe } from '../support/serve.js';
import { certificateFor, freePort } from '../support/tls.js';
import { configFor } from '../support/world.js';
import { openTab } from './chromium.js';

const AMOUNT = '1.234567890123456789';

/** A phone with a screen lock, which is all that a passkey needs. */
async function phoneOf(certificate) {
  const tab = await openTab({ certificate, isPhone: true });
  const { page } = tab;
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('WebAuthn.enable');
  const options = {
    protocol: 'ctap2',
    transport: 'internal',
    hasResidentKey: true,
    hasUserVerification: true,
    isUserVerified: true,
    automaticPresenceSimulation: true,
  };
  await cdp.send('WebAuthn.addVirtualAuthenticator', { options });
  const dialog = page.getByRole('dialog');
  const tap = (name, within = page) => within.getByRole('button', { name, exact: true }).tap();
  return { ...tab, dialog, tap, see: (text) => page.getByText(text).first().waitFor() };
}

/** By another library, from the journal's lines alone, as docs/approvals.md describes. */
async function isValidElsewhere(entries, digest, { signature, passkey }) {
  const signed = canonicalize({
    domain: 'waybill/passkey/1',
    value: { journal: entries[0].event.publicKey, digest },
  });
  const enrolled = entries.find(({ event }) => event.passkey?.id === passkey.id).event.passkey;
  const { x, y } = createPublicKey({
    key: Buffer.from(enrolled.publicKey, 'base64url'),
    format: 'der',
    type: 'spki',
  }).export({ format: 'jwk' });
  const cose = Buffer.concat([
    Buffer.from('a5010203262001215820', 'hex'),
    Buffer.from(x, 'base64url'),
    Buffer.from('225820', 'hex'),
    Buffer.from(y, 'base64url'),
  ]);
  const { id, authenticatorData, clientDataJSON } = passkey;
  const response = {
    authenticatorData,
    clientDataJSON,
    signature: Buffer.from(signature, 'hex').toString('base64url'),
  };
  const { verified } = await verifyAuthenticationResponse({
    response: { id, rawId: id, type: 'public-key', response, clientExtensionResults: {} },
    expectedChallenge: createHash('sha256').update(signed).digest('base64url'),
    expectedOrigin: enrolled.origin,
    expectedRPID: new URL(enrolled.origin).hostname,
    credential: { id, publicKey: cose, counter: 0 },
  });
  return verified;
}

test('a notice arrives, two operators approve on their phones, it is paid once, and a copy of the journal proves it', async () => {
  const [certificate, port] = [certificateFor('approve.waybill.test'), await freePort()];
  const [board, ntfy, first, second] = await Promise.all([
    startBoard(),
    startPushService(),
    phoneOf(certificate),
    phoneOf(certificate),
  ]);
  const { home, chain, ask, received } = board;
  const origin = `https://approve.waybill.test:${port}`;
  const top = `public_url = "${origin}"\n[notify]\nntfy_url = "${ntfy.url}/payments"`;
  home.configure(configFor(chain.id, chain.url, { top, policy: withQuorum() }));
  const { consoleUrl } = await startServe(home, { port, args: certificate.flags });

  for (const [{ page, dialog, tap, see, look }, name] of [
    [first, 'treasurer'],
    [second, 'director'],
  ]) {
    await page.goto(`${consoleUrl}#/operators`);
    await page.getByLabel('Operator').fill(name);
    await page.getByLabel('Passphrase').fill(PASSPHRASE);
    await tap('Sign in');
    await tap('Add a passkey');
    await dialog.getByLabel('Name of this device').fill(`Phone of the ${name}`);
    await dialog.getByLabel('Passphrase').fill(PASSPHRASE);
    await tap('Add passkey', dialog);
    await see('it waits for more operators');
    await page.getByRole('link', { name: 'Follow it' }).tap();
    await see('1 of 2 approvals');
    await look('change');
    await board.approve('operator', { requestId: page.url().split('/').at(-1) });
    await page.goto(`${consoleUrl}#/operators`);
    await see(`Phone of the ${name}`);
    await look('operators');
    await tap('Sign out');
  }

  const [request, other] = [
    await ask('rent-march', { amount: AMOUNT, memo: 'Office rent' }),
    await ask('other', { amount: '3' }),
  ];
  const noticeOf = () => ntfy.posts.find(({ body }) => body.click.endsWith(request.requestId));
  await expect.poll(noticeOf).toBeDefined();
  for (const [{ page, dialog, tap, see, look }, said] of [
    [first, 'You have signed:'],
    [second, 'Approved:'],
  ]) {
    expect(await received()).toBe(0n);
    await page.goto(noticeOf().body.click);
    await look('passkey-sign-in');
    await tap('Use a passkey');
    await see(`${AMOUNT} ETH`);
    await look('quorum');
    await tap('Approve');
    const { y, height } = await dialog.getByText(`${AMOUNT} ETH`, { exact: true }).boundingBox();
    expect([y > 0, y + height < 370]).toEqual([true, true]);
    await look('quorum-dialog');
    await tap('Sign and approve', dialog);
    const toast = page.getByRole('status').filter({ hasText: said });
    expect(await toast.innerText()).toMatch(new RegExp(`${AMOUNT} ETH, key .?rent-march`));
    await look('quorum-signed');
    await toast.waitFor({ state: 'detached' });
  }
  await expect.poll(received).toBe(parseEther(AMOUNT));
  expect([...first.complaints, ...second.complaints].filter((text) => !text.includes('401'))).toEqual([]);

  const [auditor, lines, entries] = [bareMachine(), readLines(home.journalFile), home.entries()];
  const file = join(auditor.root, 'copy.jsonl');
  const verify = (copy) => {
    writeLines(file, copy);
    return auditor.run(['journal', 'verify', '--file', file]);
  };
  expect((await verify(lines)).code).toBe(0);
  const { digest, approval } = entries.find(
    (each) => each.request === request.requestId && each.event.type === 'Approved',
  ).event;
  for (const signature of [...approval.cosigners, approval])
    expect(await isValidElsewhere(entries, digest, signature)).toBe(true);

  // Even the holder of the journal's key cannot move a proof to another request, or to another origin.
  const signer = await journalSigner(home);
  const at = entries.findIndex(
    (each) => each.request === request.requestId && each.event.type === 'ApprovalAdded',
  );
  const { event } = entries[at];
  const elsewhere = {
    ...event.signature,
    passkey: { ...event.signature.passkey, origin: 'https://other.waybill.test' },
  };
  expect(
    (await verify(continued(lines.slice(0, at), signer, [{ request: request.requestId, event }]))).code,
  ).toBe(0);
  for (const forged of [
    { request: other.requestId, event: { ...event, digest: other.preflight.intentDigest } },
    { request: request.requestId, event: { ...event, signature: elsewhere } },
  ])
    expect((await verify(continued(lines.slice(0, at), signer, [forged]))).stderr).toContain(
      'no operator signed',
    );
});

test('the console says what is in the way: a node, a freeze, an expired token, a decision already made, a restart', async () => {
  const node = {};
  const via = async (chain) => {
    node.proxy = await startProxy(chain.url);
    return node.proxy.url;
  };
  const [board, { page, look }] = await Promise.all([startBoard({ via }), openTab()]);
  const { home, ask, agent, as } = board;
  const served = await startServe(home, { tools: 'payments' });
  const see = (text) => page.getByText(text).first().waitFor();
  const [request] = [await ask('rent'), await agent.simulate('only simulated', { amount: '0.7' })];
  await as('operator', ['token', 'create', 'short', '--expires', '1s']);
  await home.json(['freeze']);
  node.proxy.use(() => RESET);

  await page.goto(served.consoleUrl);
  await page.getByLabel('Operator').fill('treasurer');
  await page.getByLabel('Passphrase').fill(PASSPHRASE);
  await page.keyboard.press('Enter');
  await see(
    '1 request waiting for a decision, oldest first. 1 simulation that nobody has asked to carry out.',
  );
  await see('is unreachable');
  await see('The home is frozen. Unfreeze it to approve this.');
  expect(await page.getByRole('button', { name: 'Approve' }).first().isDisabled()).toBe(true);
  expect(await page.title()).toBe('(1) Inbox · Waybill');
  await look('obstacles');

  await page.getByRole('button', { name: 'Reject' }).first().click();
  await home.json(['requests', 'reject', request.requestId]);
  await page.getByRole('dialog').getByRole('button', { name: 'Reject' }).click();
  await see('had already been decided, and is rejected');
  await page.keyboard.press('Escape');
  await page.getByRole('link', { name: 'Tokens' }).click();
  await see('It has expired, so its agent is refused');

  await served.stop();
  await startServe(home, { port: served.port });
  await see('It has been restarted');
  await look('signed-out');
});
