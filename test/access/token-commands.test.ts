import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { split } from 'shlex';
import { parseEther } from 'viem/utils';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Terms, termsOf } from '../../src/cli/token-terms.js';
import { authenticate, proofKeys, revokeConnectToken } from '../../src/engine/admin/connect-tokens.js';
import { makeHome } from '../support/home.js';
import { readLines, writeLines } from '../support/operator/journal-file.js';
import { SIGNED, startOffice, typing } from '../support/operator/office.js';
import { openDesk } from '../support/token-desk.js';
import { connectToken } from '../support/tokens-connect.js';
import { payer, startWorld } from '../support/world.js';

test('a token is made by an operator, shown once, and revoked in every process without paying twice', async () => {
  const { home, chain, accountId, recipient, received } = await startOffice();
  const desk = await openDesk(home);
  expect(await home.refusal(['token', 'create', 'Claude Code'], typing('a wrong passphrase'))).toMatchObject({
    code: 'wrong_passphrase',
  });
  const made = await connectToken(home, 'Claude Code', ['--budget', '0.05ETH', '--port', '5000'], SIGNED);
  const url = 'http://127.0.0.1:5000/mcp';
  expect(made).toMatchObject({ token: expect.stringMatching(/^cnmcp_[0-9a-f]{64}$/), accountId, url });
  expect(split(made.clients.http).slice(-3)).toEqual([
    url,
    '--header',
    `Authorization: Bearer ${made.token}`,
  ]);
  expect(made.clients.config.mcpServers.waybill.env).toEqual({ WAYBILL_TOKEN: made.token, WAYBILL_URL: url });

  const hash = createHash('sha256').update(made.token).digest();
  expect((await proofKeys(desk.engine)).map((key) => hash.equals(key))).toEqual([true]);
  const stored = readFileSync(home.journalFile, 'utf8') + readFileSync(home.vaultFile, 'utf8');
  for (const secret of [made.token.slice(6), hash.toString('hex'), hash.toString('base64')])
    expect(stored).not.toContain(secret);
  expect(await authenticate(desk.engine, `${made.token}0`)).toBeUndefined();

  const first = payer(await desk.as(made.token), accountId, chain.id, recipient);
  const paid = await first.send('invoice-1', { waitSeconds: 25 });
  const pending = await first.send('invoice-2', { amount: '0.09' });
  expect([paid.state, pending.waiting.reason]).toEqual(['confirmed', 'operator']);
  expect((await home.run(['token', 'list'])).stdout).toMatch(
    /Claude Code +live .* 1 +may pay 0\.039\d+ of 0\.05 ETH/,
  );

  // A freeze and a revocation both have to work whatever has become of the settings.
  const config = readFileSync(`${home.path}/config.toml`, 'utf8');
  home.configure('not toml');
  expect(await home.json(['token', 'revoke', 'Claude Code'])).toMatchObject({
    rejectedRequests: [pending.requestId],
  });
  home.configure(config);
  expect(await authenticate(desk.engine, made.token)).toBeUndefined();
  expect(await proofKeys(desk.engine)).toEqual([]);
  expect(await first.server.refusal('list_accounts')).toMatchObject({ code: 'token_invalid' });

  const again = await connectToken(home, 'Claude Code', ['--budget', '0.05ETH'], SIGNED);
  expect(again.budget[0].spent).toMatch(/^0\.0100/);
  const second = payer(await desk.as(again.token), accountId, chain.id, recipient);
  expect(await second.send('invoice-1')).toMatchObject({ requestId: paid.requestId, state: 'confirmed' });
  expect(await second.status(pending)).toMatchObject({ state: 'rejected' });
  expect(await first.server.refusal('list_accounts')).toMatchObject({ code: 'token_invalid' });
  expect(await received()).toBe(parseEther('0.01'));

  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true, transactions: 1 });
  const { stdout } = await home.run(['audit', 'export', '--actor', 'token:Claude Code']);
  expect(stdout.match(/token:Claude Code via client/g)).toHaveLength(2);
});

test('terms that cannot be honoured are refused', async () => {
  const { home } = await startWorld();
  const desk = await openDesk(home);
  const terms = async (input) =>
    termsOf({ engine: desk.engine, actor: { kind: 'cli' } }, Terms.parse({ name: 'agent', ...input }));
  const code = (work) => work.then(JSON.stringify, (error) => error.code);

  for (const [input, expected] of [
    [{ budget: ['0.5'] }, 'invalid_amount'],
    [{ budget: ['0ETH'] }, 'invalid_amount'],
    [{ budget: ['5USDC'] }, 'invalid_amount'],
    [{ budget: ['1ETH', '2gwei'] }, 'invalid_arguments'],
    [{ budget: ['1ETH'], readOnly: true }, 'invalid_arguments'],
    [{ account: 'nobody' }, 'account_not_found'],
    ...['30', '0s', '-1h', 'soon', '2020-01-01', '2099-01-01T00:00', `${'9'.repeat(30)}d`].map((expires) => [
      { expires },
      'invalid_arguments',
    ]),
  ])
    expect(await code(terms(input)), JSON.stringify(input)).toBe(expected);
  expect(Date.parse((await terms({ expires: '1d12h' })).expiresAt) - Date.now()).toBeCloseTo(
    36 * 3_600_000,
    -5,
  );
  for (const name of ['', ' ', 'a\nb', 'a\u202eb', 'a\u200bb', 'x'.repeat(49)])
    expect(Terms.safeParse({ name }).success).toBe(false);

  await desk.issue('agent');
  expect(await code(desk.issue('agent'))).toBe('token_exists');
  expect(await code(desk.issue('Agent'))).toBe('invalid_arguments');
  expect(await code(desk.issue('other', { chain: 'eip155:1' }))).toBe('unsupported_chain');
  expect(await code(revokeConnectToken(desk.engine, { kind: 'cli' }, 'nobody'))).toBe('token_not_found');
  for (let count = 1; count < 32; count++) await desk.issue(`agent ${count}`);
  expect(await code(desk.issue('one more'))).toBe('too_many_requests');
});

test('a token ends at its expiry, and its name can then be issued again', async () => {
  const desk = await openDesk(makeHome());
  const expiry = Date.now() + 3_600_000;
  const hermes = await desk.issue('hermes', { readOnly: true, expiresAt: new Date(expiry).toISOString() });
  expect(await hermes.call('list_accounts')).toMatchObject({ accounts: [] });

  const later = vi.spyOn(Date, 'now').mockReturnValue(expiry);
  onTestFinished(() => later.mockRestore());
  expect(await authenticate(desk.engine, hermes.bearer)).toBeUndefined();
  expect(await hermes.refusal('list_accounts')).toMatchObject({ code: 'token_invalid' });
  expect((await desk.issue('hermes')).token.id).not.toBe(hermes.token.id);
});

test('neither a backup nor a shortened journal brings a revoked token back', async () => {
  const home = makeHome();
  const desk = await openDesk(home);
  const { bearer } = await desk.issue('agent');
  const { file } = await home.json(['backup', 'create', 'waybill.backup']);
  await revokeConnectToken(desk.engine, { kind: 'cli' }, 'agent');

  const elsewhere = makeHome({ env: { WAYBILL_MASTER_KEY: home.env.WAYBILL_MASTER_KEY } });
  await elsewhere.json(['backup', 'restore', file]);
  writeLines(home.journalFile, readLines(home.journalFile).slice(0, -1));

  for (const each of [elsewhere, home])
    expect(await authenticate((await openDesk(each)).engine, bearer)).toBeUndefined();
});
