import { randomBytes, randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { v7 } from 'uuid';
import { newHome } from '../../src/app/product.js';
import { signerFromSeed } from '../../src/core/ed25519.js';
import { intentDigest } from '../../src/core/intent.js';
import type { JournalEntry } from '../../src/engine/state/apply.js';
import { signAs } from '../../src/engine/state/authority.js';
import { encodeLine, hashLine } from '../../src/journal/line.js';
import { CHAIN, type Chain, newAddress } from './chain.js';
import { type Home, startServer } from './home.js';
import { newAccount, payInTwoCalls } from './payments.js';
import { scoped } from './scope.js';

const CACHE = join(tmpdir(), 'waybill-bench-cache');
const PAYMENT_EVERY_MS = 30_000;
const RECIPIENTS = 10_000;
const APPROVED_ONE_IN = 100;

export interface History extends Home {
  journalFile: string;
}

const hex = (bytes: number) => randomBytes(bytes).toString('hex');

/** A copy of a real payment's lines, with its own id, key, recipient, hash and times. */
function copyOf(model: string, names: [string, string][], nonce: number, atMs: number): JournalEntry[] {
  const entries: JournalEntry[] = JSON.parse(
    names.reduce((text, [from, to]) => text.replaceAll(from, to), model),
  );
  const time = new Date(atMs).toISOString();
  const block = { number: nonce, hash: `0x${hex(32)}`, timestamp: Math.floor(atMs / 1000) };
  let digest = '';
  for (const entry of entries) {
    const { event } = Object.assign(entry, { time });
    if (event.type === 'Simulated') {
      const expiresAt = new Date(atMs + 300_000).toISOString();
      Object.assign(event.intent, { idempotencyKey: randomUUID(), simulatedAt: time, expiresAt, block });
      digest = intentDigest(event.intent);
    }
    if ('digest' in event) event.digest = digest;
    if (event.type === 'Signed') Object.assign(event, { nonce, block });
    if ('inclusion' in event) event.inclusion.block = block;
  }
  return entries;
}

/** Makes one real payment, and continues the journal with signed copies of it. */
async function fill(home: History, chain: Chain, length: number): Promise<void> {
  const to = newAddress();
  await scoped(async (scope) => {
    const server = await startServer(scope, home.env);
    await payInTwoCalls(server, await newAccount(server, chain), to);
    const open = () => server.call<{ transactions: unknown[] }>('list_transactions', { open: true });
    while ((await open()).transactions.length > 0);
  });
  const lines = readFileSync(home.journalFile, 'utf8').trimEnd().split('\n');
  const payment = lines.map((line): JournalEntry => JSON.parse(line)).filter(({ request }) => request);
  const [id = '', hash = ''] = payment.flatMap(({ request = '', event }) =>
    event.type === 'Signed' ? [request, event.attempt.hash] : [],
  );
  const files = newHome(home.env, () => {});
  const signer = await files.use(async (storage) => {
    const vault = files.vault(storage);
    await vault.load();
    return vault.journalSigner();
  });
  let [seq, prev] = [lines.length, hashLine(Buffer.from(lines.at(-1) ?? ''))];
  const append = (entries: Omit<JournalEntry, 'seq'>[]) => {
    const texts = entries.map((entry) => {
      const line = encodeLine({ ...entry, seq: ++seq }, prev, signer);
      prev = hashLine(line);
      return `${line}\n`;
    });
    appendFileSync(home.journalFile, texts.join(''));
  };

  const count = Math.ceil((length - seq - 1) / payment.length);
  const beganMs = Date.now() - (count + 1) * PAYMENT_EVERY_MS;
  const operator = { name: 'operator', ...signerFromSeed(randomBytes(32)) };
  const operators = [{ name: operator.name, publicKey: operator.publicKey }];
  const event = { type: 'OperatorsFounded', operators, recoveryKey: hex(32) } as const;
  append([{ time: new Date(beganMs).toISOString(), actor: { kind: 'cli' }, event }]);
  const recipients = Array.from({ length: Math.min(RECIPIENTS, count) }, newAddress);
  const model = JSON.stringify(payment);
  for (let nonce = 1; nonce <= count; nonce++) {
    const atMs = beganMs + nonce * PAYMENT_EVERY_MS;
    const names: [string, string][] = [
      [id, v7({ msecs: atMs })],
      [hash, `0x${hex(32)}`],
      [to, recipients[nonce % recipients.length] ?? to],
    ];
    const entries = copyOf(model, names, nonce, atMs);
    for (const { event } of entries)
      if (event.type === 'Approved' && nonce % APPROVED_ONE_IN === 0)
        event.approval = { ...signAs(operator, event.digest), by: 'operator' };
    append(entries);
  }
}

/** A home whose journal has at least `length` lines. It is slow to make, so it is kept from one run to the next. */
export async function history(chain: Chain, length: number): Promise<History> {
  const root = join(CACHE, `history-${length}`);
  const [path, keyFile] = [join(root, 'home'), join(root, 'master.key')];
  const isMade = existsSync(keyFile);
  const key = isMade ? readFileSync(keyFile, 'utf8') : randomBytes(32).toString('base64');
  const env = { HOME: root, WAYBILL_HOME: path, WAYBILL_MASTER_KEY: key };
  const home = { path, env, journalFile: join(path, 'journal.jsonl') };
  if (!isMade) rmSync(root, { recursive: true, force: true });
  mkdirSync(path, { recursive: true, mode: 0o700 });
  writeFileSync(join(path, 'config.toml'), `[chains."${CHAIN}"]\nrpc_url = "${chain.url}"\n`);
  if (isMade) return home;
  console.error(`Making a journal of ${length.toLocaleString('en')} lines in ${root}, for later runs too.`);
  await fill(home, chain, length);
  writeFileSync(keyFile, key, { mode: 0o600 });
  return home;
}
