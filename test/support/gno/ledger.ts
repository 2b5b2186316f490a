// Accounts, coins and sessions, and the checks that come before a transaction's messages (the "ante" step).
import { addressOfKey, signBytesOf, verifies, ZERO_ADDRESS } from './amino.js';

export const MAX_GAS = 3_000_000_000;
const MAX_SESSIONS = 16;
const MAX_SESSION_PATHS = 8;

/** An error as the application reports it. The default log is the usual trace around `cause`. */
export class Refusal extends Error {
  constructor(type, cause, { value, log } = {}) {
    super(cause);
    this.error = { '@type': type, ...(value !== undefined && { value }) };
    this.log =
      log ??
      `--= Error =--\nData: ${type.slice(1)}{}\nMsg Traces:\n    0  tm2/pkg/std/errors.go:84 - ${cause}\n` +
        'Stack Trace:\n    0  tm2/pkg/errors/errors.go:28\n--= /Error =--\n';
  }
}

export function refuse(type, cause, more) {
  throw new Refusal(type, cause, more);
}

export const newLedger = (nextNumber) => ({ accounts: {}, sessions: {}, realms: {}, parked: {}, nextNumber });

/** Only the canonical spelling is read, as no other would verify on a real node. */
export function coinsIn(text = '') {
  const coins = {};
  for (const coin of text === '' ? [] : text.split(',')) {
    const [, amount, denom] = /^([1-9]\d{0,18})([a-z/][a-z0-9_.:/]{2,})$/.exec(coin) ?? [];
    if (!denom || Object.keys(coins).some((earlier) => earlier >= denom))
      refuse('/std.TxDecodeError', 'invalid coins', { log: '' });
    coins[denom] = BigInt(amount);
  }
  return coins;
}

export const ugnotIn = (text) => coinsIn(text).ugnot ?? 0n;

export const coinsText = (coins = {}) =>
  Object.keys(coins)
    .filter((denom) => coins[denom] > 0n)
    .sort()
    .map((denom) => `${coins[denom]}${denom}`)
    .join(',');

export function credit(ledger, address, coins) {
  ledger.accounts[address] ??= {
    address,
    coins: {},
    publicKey: null,
    number: ledger.nextNumber++,
    sequence: 0,
  };
  const held = ledger.accounts[address].coins;
  for (const [denom, amount] of Object.entries(coins)) held[denom] = (held[denom] ?? 0n) + amount;
}

export function debit(
  ledger,
  address,
  coins,
  type = '/std.InsufficientCoinsError',
  cause = 'insufficient account funds',
) {
  const held = ledger.accounts[address].coins;
  for (const [denom, amount] of Object.entries(coins)) {
    if ((held[denom] ?? 0n) < amount)
      refuse(type, `${cause}; ${held[denom] ?? 0}${denom} < ${amount}${denom}`);
    held[denom] -= amount;
  }
}

const notAllowed = (cause) => refuse('/std.SessionNotAllowedError', cause);

/** Counts `amount` against a session's limit. Does nothing for a master's own signature. */
export function spend(session, amount, time) {
  if (!session || amount === 0n) return;
  if (session.limit === 0n) notAllowed(`session has no spend limit (attempted ${amount}ugnot)`);
  if (session.period > 0 && time >= session.reset + session.period)
    Object.assign(session, { used: 0n, reset: time });
  if (session.used + amount > session.limit) {
    notAllowed(
      `session spend limit would be exceeded: attempted=${amount}ugnot, used=${session.used}ugnot, limit=${session.limit}ugnot`,
    );
  }
  session.used += amount;
}

export function createSession(ledger, message, time) {
  const { creator, session_key: publicKey, allow_paths: paths = [] } = message;
  const address = addressOfKey(publicKey);
  const deny = (cause) => refuse('/std.UnauthorizedError', cause);
  const unknown = paths.find((path) => !/^(\*|vm\/exec(:.+)?|vm\/run|bank\/(multi)?send)$/.test(path));
  if (unknown !== undefined) deny(`allow_paths: unknown route_type "${unknown}"`);
  if (paths.length === 0 || paths.length > MAX_SESSION_PATHS) deny('allow_paths: want 1 to 8 entries');
  if (ledger.accounts[address] || ledger.sessions[`${creator}/${address}`])
    deny('session key is already in use');
  if (sessionsOf(ledger, creator).length >= MAX_SESSIONS) deny('too many sessions');
  ledger.sessions[`${creator}/${address}`] = {
    address,
    master: creator,
    publicKey,
    number: ledger.nextNumber++,
    sequence: 0,
    paths,
    expiresAt: Number(message.expires_at),
    limit: ugnotIn(message.spend_limit),
    period: Number(message.spend_period ?? 0),
    used: 0n,
    reset: time,
  };
}

export const sessionsOf = (ledger, address) =>
  Object.values(ledger.sessions).filter(({ master }) => master === address);

export function revokeSession(ledger, master, address) {
  if (!ledger.sessions[`${master}/${address}`]) refuse('/std.SessionNotFoundError', 'session not found');
  delete ledger.sessions[`${master}/${address}`];
}

function checkScope({ paths }, { '@type': type, pkg_path: path }) {
  const route = { '/vm.m_call': 'vm/exec', '/vm.m_run': 'vm/run', '/bank.MsgSend': 'bank/send' }[type];
  if (!route) notAllowed(`msg ${type} cannot be signed by a session (privilege escalation)`);
  const covers = (allowed) => ['*', route].includes(allowed) || `${route}:${path}/`.startsWith(`${allowed}/`);
  if (!paths.some(covers))
    notAllowed(
      `msg ${route} (path "${path ?? ''}") not permitted by session AllowPaths [${paths.join(' ')}]`,
    );
}

export const signerOf = (message) => message.caller ?? message.creator ?? message.from_address;

export const sessionKeyOf = ({ msg, signatures: [{ session_addr: address }] }) =>
  address === '' || address === ZERO_ADDRESS ? undefined : `${signerOf(msg[0])}/${address}`;

export const outOfGas = (used, wanted) =>
  `gas used (${used}) exceeds tx's gas wanted (${wanted}) during operation: ReadFlat; simulate with consensus maximum (${MAX_GAS}) to get real transaction usage`;

/** Takes the fee and the sequence, or throws. `mode` is `check`, `deliver` or `simulate`. One signer a transaction. */
export function ante(ledger, tx, { mode, chainId, time, gasPrice, gasUsed, simulatesUnsigned }) {
  const wanted = Number(tx.fee?.gas_wanted ?? 0);
  const fee = tx.fee?.gas_fee === '0ugnot' ? 0n : ugnotIn(tx.fee?.gas_fee);
  const sent = tx.msg.reduce((sum, message) => sum + ugnotIn(message.send ?? message.amount), 0n);
  for (const message of tx.msg) coinsIn(message.max_deposit);
  if (tx.signatures.length === 0) refuse('/std.NoSignaturesError', 'no signers');
  if (tx.signatures.length > 1 || new Set(tx.msg.map(signerOf)).size !== 1)
    refuse('/std.UnauthorizedError', 'wrong number of signers');
  if (wanted > MAX_GAS)
    refuse('/std.InvalidGasWantedError', `invalid gas-wanted; got: ${wanted} block-max-gas: ${MAX_GAS}`);
  if (mode === 'check' && fee * 1000n < BigInt(wanted) * gasPrice) {
    refuse(
      '/std.InsufficientFeeError',
      `insufficient fees; got: {Gas-Wanted: ${wanted}, Gas-Fee ${fee}ugnot}, fee required: ${gasPrice}ugnot/1000gas as block gas price`,
    );
  }
  if (gasUsed > wanted) refuse('/std.OutOfGasError', outOfGas(gasUsed, wanted));

  const address = signerOf(tx.msg[0]);
  const account =
    ledger.accounts[address] ?? refuse('/std.UnknownAddressError', `account ${address} does not exist`);
  const sessionKey = sessionKeyOf(tx);
  const session =
    sessionKey && (ledger.sessions[sessionKey] ?? refuse('/std.UnauthorizedError', 'unknown session'));
  if (session) {
    if (session.expiresAt > 0 && time >= session.expiresAt)
      refuse(
        '/std.SessionExpiredError',
        `session expired: expires_at=${session.expiresAt}, block_time=${time}`,
      );
    for (const message of tx.msg) checkScope(session, message);
    spend({ ...session }, fee + sent, time);
    spend(session, fee, time);
  }
  debit(ledger, address, { ugnot: fee }, '/std.InsufficientFundsError', 'insufficient funds to pay for fees');

  const signer = session ?? account;
  const [{ pub_key: given, signature }] = tx.signatures;
  signer.publicKey ??= given ?? refuse('/std.InvalidPubKeyError', 'PubKey not found');
  if (addressOfKey(given ?? signer.publicKey) !== signer.address)
    refuse('/std.InvalidPubKeyError', `PubKey does not match Signer address ${signer.address}`);
  const mustBeSigned =
    mode !== 'simulate' || (!simulatesUnsigned && tx.msg.some((message) => message.package));
  if (mustBeSigned && !verifies(signer.publicKey, signature, signBytesOf(tx, chainId, signer)))
    refuse(
      '/std.UnauthorizedError',
      'signature verification failed; verify correct account, sequence, and chain-id',
    );
  signer.sequence += 1;
}
