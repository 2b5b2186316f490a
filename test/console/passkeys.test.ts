import { parseEther } from 'viem';
import { expect, test } from 'vitest';
import { callConsole, signIn } from '../support/console.js';
import { startBoard } from '../support/operator/board.js';
import { PASSPHRASE, SIGNED, startOffice, typing } from '../support/operator/office.js';
import { softPasskey } from '../support/passkey.js';
import { startServe } from '../support/serve.js';

async function enrolled(office, algorithm, operator) {
  const { origin } = office.served ?? Object.assign(office, { served: await startServe(office.home) }).served;
  const [tab, passkey] = [
    await signIn(origin, { operator, passphrase: PASSPHRASE }),
    softPasskey(origin, algorithm),
  ];
  const change = await tab.call('addPasskey', { ...passkey.enrolment, passphrase: PASSPHRASE });
  async function proof(lies) {
    const { ticket, challenge } = (await callConsole(origin, 'challenge')).body;
    return { ticket, passkey: passkey.sign(challenge, lies) };
  }
  const decisionOn = async ({ requestId }) => (await tab.call('request', { requestId })).card.decision;
  async function approve(request, lies, signed = request) {
    const [{ digest }, { challenge }] = [await decisionOn(request), await decisionOn(signed)];
    return tab.attempt('approve', {
      requestId: request.requestId,
      digest,
      passkey: passkey.sign(challenge, lies),
    });
  }
  return { origin, tab, passkey, change, proof, approve };
}

test.for(['ES256', 'EdDSA', 'RS256'])(
  'an %s passkey signs in, approves and unfreezes, and the journal verifies',
  async (algorithm) => {
    const office = await startOffice();
    const { origin, proof, approve, passkey } = await enrolled(office, algorithm);
    const tab = await signIn(origin, await proof());
    await tab.call('freeze');
    await tab.call('unfreeze', { passkey: passkey.sign((await tab.call('overview')).frozen.challenge) });
    const request = await office.ask('rent');
    expect((await approve(request)).status).toBe(200);

    await expect.poll(office.received).toBe(parseEther('0.5'));
    expect((await office.home.run(['replay', request.requestId])).stdout).toContain(
      'signed by operator operator with a passkey',
    );
    expect((await office.home.json(['journal', 'verify'])).passkeys).toMatchObject([
      { operator: 'operator', origin },
    ]);
  },
);

test('a proof counts only for its own request, origin and site, with the person verified', async () => {
  const office = await startOffice();
  const { origin, approve, proof, tab, passkey } = await enrolled(office);
  const [request, other] = [await office.ask('rent'), await office.ask('other')];
  const lies = [
    { origin: 'http://127.0.0.1:1' },
    { site: 'example.com' },
    { flags: 0x01 },
    { flags: 0x04 },
    { type: 'webauthn.create' },
    { crossOrigin: true },
  ];
  for (const lie of lies) {
    expect((await approve(request, lie)).body.code, JSON.stringify(lie)).toBe('wrong_passkey');
    expect((await callConsole(origin, 'signIn', await proof(lie))).body.code).toBe('wrong_passkey');
  }
  expect((await approve(request, {}, other)).body.code).toBe('wrong_passkey');

  const once = await proof();
  await signIn(origin, once);
  expect((await callConsole(origin, 'signIn', once)).body.code).toBe('wrong_passkey');
  const { digest, challenge } = (await tab.call('request', { requestId: request.requestId })).card.decision;
  const forged = { ...softPasskey(origin).sign(challenge), id: passkey.enrolment.id };
  for (const given of [once.passkey, forged])
    expect(
      (await tab.attempt('approve', { requestId: request.requestId, digest, passkey: given })).body.code,
    ).toBe('wrong_passkey');
  expect(office.events(request)).toEqual(['Simulated', 'OperatorAsked']);
});

test('a session alone enrols nothing, and wrong passphrases do not lock out a passkey', async () => {
  const { origin, tab, proof } = await enrolled(await startOffice());
  const { enrolment } = softPasskey(origin);
  expect((await tab.attempt('addPasskey', { ...enrolment, passphrase: 'a guess' })).body.code).toBe(
    'wrong_passphrase',
  );
  expect(
    (await tab.attempt('addPasskey', { ...enrolment, publicKey: 'AAAA', passphrase: PASSPHRASE })).body.code,
  ).toBe('invalid_arguments');

  const guess = async () => (await callConsole(origin, 'signIn', { passphrase: 'a guess' })).body.code;
  await expect.poll(guess).toBe('too_many_guesses');
  await signIn(origin, await proof());
});

test.for([
  ['its removal', ({ home }, id) => home.json(['operator', 'remove-passkey', `--id=${id}`], SIGNED)],
  [
    'a recovery',
    ({ home, recoveryCode }) => home.json(['operator', 'recover'], typing(recoveryCode, 'a new passphrase')),
  ],
])('%s ends a passkey and its session, and says so', async ([, end]) => {
  const office = await startOffice();
  const { origin, proof, passkey } = await enrolled(office);
  const tab = await signIn(origin, await proof());
  await end(office, passkey.enrolment.id);
  expect((await tab.attempt('overview')).body).toMatchObject({
    code: 'sign_in_required',
    message: expect.stringContaining('removed or replaced'),
  });
  expect((await callConsole(origin, 'signIn', await proof())).body.code).toBe('wrong_passkey');
});

test("under a quorum a passkey waits for it, and counts as one with its operator's passphrase", async () => {
  const board = await startBoard();
  const { origin, proof, change, approve } = await enrolled(board, 'ES256', 'treasurer');
  expect((await callConsole(origin, 'signIn', await proof())).body.code).toBe('wrong_passkey');
  await board.approve('director', change);
  const request = await board.ask('rent', { amount: '2' });
  await approve(request);
  expect((await board.approve('treasurer', request, 5)).waiting.quorum.signed).toEqual(['treasurer']);
  await board.approve('director', request);
  expect(await board.received()).toBe(parseEther('2'));

  const stranger = await callConsole(origin, 'signIn', { passphrase: 'a guess' });
  expect(JSON.stringify(stranger.body)).not.toMatch(/treasurer|director/);
});

test("one operator's sign-ins do not reset the guessing at another's passphrase, and nobody rejects their own removal", async () => {
  const board = await startBoard();
  const { origin, proof, change, passkey } = await enrolled(board, 'ES256', 'director');
  await board.approve('operator', change);
  const guess = async () =>
    (await callConsole(origin, 'signIn', { operator: 'treasurer', passphrase: 'a guess' })).body.code;
  await expect
    .poll(() => signIn(origin, { operator: 'director', passphrase: PASSPHRASE }).then(guess))
    .toBe('too_many_guesses');

  const tab = await signIn(origin, await proof());
  for (const removal of [
    ['remove', 'director'],
    ['remove-passkey', `--id=${passkey.enrolment.id}`],
  ]) {
    const { requestId } = await board.propose(['operator', ...removal]);
    expect((await tab.attempt('reject', { requestId })).body.code).toBe('operator_required');
  }
});

test("an operator's many sign-ins end only their own oldest session", async () => {
  const board = await startBoard();
  const { origin, proof, change } = await enrolled(board, 'ES256', 'director');
  await board.approve('operator', change);
  const tabs = [await signIn(origin, { operator: 'treasurer', passphrase: PASSPHRASE })];

  for (let count = 0; count < 40; count++) tabs.push(await signIn(origin, await proof()));

  const statuses = await Promise.all(tabs.map(async (tab) => (await tab.attempt('overview')).status));
  expect(statuses).toEqual([200, ...Array(32).fill(401), ...Array(8).fill(200)]);
});
