// Runs a transaction's messages. No Gno is interpreted: a realm's behaviour is a script (see realms.ts).
import { addressFrom, addressOfKey, isAddress, sha256 } from './amino.js';
import {
  coinsIn,
  createSession,
  credit,
  debit,
  Refusal,
  refuse,
  revokeSession,
  sessionsOf,
  signerOf,
  spend,
  ugnotIn,
} from './ledger.js';

const BYTE_PRICE = 100n;
const DEFAULT_DEPOSIT = 600_000_000n;
export const CLA_REALM = 'gno.land/r/sys/cla';

export const realmAddress = (path) => addressFrom(sha256(`pkgPath:${path}`));

const recovered = (cause) =>
  refuse('/std.InternalError', cause, { log: `recovered: ${cause}\nstack:\ngoroutine 38 [running]:\n` });

export const panic = (value) =>
  refuse('/abci.StringError', `VM panic: ${value}\nStacktrace:\npanic: ${value}\n\n`, { value });

/** A script panics by throwing. */
export function scripted(run) {
  try {
    return run();
  } catch (thrown) {
    if (thrown instanceof Refusal) throw thrown;
    return panic(thrown.message);
  }
}

export function typed(value) {
  if (value === undefined) return '';
  return `(${JSON.stringify(value)} ${{ number: 'int', boolean: 'bool', string: 'string' }[typeof value]})`;
}

const sizeOf = (realm) => (realm ? Buffer.byteLength(JSON.stringify(realm)) : 0);

function transfer({ ledger, caller, session, time, events }, to, text) {
  if (text === '') return;
  spend(session, ugnotIn(text), time);
  debit(ledger, caller, coinsIn(text));
  credit(ledger, to, coinsIn(text));
  if (to !== caller) events.push({ '@type': '/bank.TransferEvent', from: caller, to, coins: text });
}

/** Charges for what the realms grew by while `change` ran, and refunds what they shrank by. */
function withDeposit(context, cap, change) {
  const { ledger, caller, session, time, events } = context;
  const before = Object.fromEntries(
    Object.entries(ledger.realms).map(([path, realm]) => [path, sizeOf(realm)]),
  );
  const result = change();
  let left = ugnotIn(cap) || DEFAULT_DEPOSIT;
  for (const [path, realm] of Object.entries(ledger.realms)) {
    const bytes = sizeOf(realm) - (before[path] ?? 0);
    const amount = BigInt(bytes) * BYTE_PRICE;
    const event = { bytes_delta: `${bytes}`, pkg_path: path };
    if (bytes < 0) {
      credit(ledger, caller, { ugnot: -amount });
      events.push({
        '@type': '/tm.StorageUnlockEvent',
        ...event,
        fee_refund: `${-amount}ugnot`,
        refund_withheld: false,
      });
    }
    if (bytes <= 0) continue;
    try {
      if (amount > left)
        throw new Error(
          `not enough deposit to cover the storage usage: requires ${amount}ugnot for ${bytes} bytes`,
        );
      spend(session, amount, time);
      debit(ledger, caller, { ugnot: amount });
    } catch ({ message, error }) {
      // The keeper wraps the error, and so keeps only its kind.
      const kind = /Session/.test(error?.['@type']) ? 'session not allowed' : 'insufficient coins';
      const cause = error ? `unable to lock deposit ${path}, ${kind} error` : message;
      const value = `storage deposit processing encountered one or more errors: ${cause}`;
      refuse('/abci.StringError', value, { value, log: `&fmt.wrapError{msg:"${value}"},events:[]` });
    }
    left -= amount;
    events.push({ '@type': '/tm.StorageDepositEvent', ...event, fee_delta: `${amount}ugnot` });
  }
  return result;
}

function callRealm(context, path, func, args, send = '') {
  const { ledger, scripts, caller, events, useGas } = context;
  const realm = ledger.realms[path] ?? recovered(`unexpected node with location ${path}:0:0`);
  const { calls = {} } = scripts.get(path) ?? {};
  if (!Object.hasOwn(calls, func)) recovered(`name ${func} not declared`);
  const wanted = Math.max(calls[func].length, 1);
  if (wanted !== args.length + 1)
    recovered(`wrong number of arguments in call to ${func}: want ${wanted} got ${args.length + 1}`);
  transfer(context, realmAddress(path), send);
  const emit = (type, attributes = {}) => {
    const attrs = Object.entries(attributes).map(([key, value]) => ({ key, value }));
    events.push({ '@type': '/tm.Event', type, attrs, pkg_path: path });
  };
  return scripted(() => calls[func]({ state: realm.state, caller, send, emit, useGas }, ...args));
}

/** The one type error that this VM can see is a string given to an int. */
function typeCheck(path, files) {
  const wrong = files.find(({ body }) => / int = "/.test(body));
  if (wrong) refuse('/vm.TypeCheckError', `${path}/${wrong.name}:2:26: cannot use a string as int value`);
}

/** Understands `println("…")`, `panic("…")`, `pay("address", "coins")` and `pkg.Func(cross(cur), "…")`, and passes over the rest. */
function runScript(context, code) {
  const imported = code.match(/gno\.land\/r\/[\w/]+/g) ?? [];
  let output = '';
  for (const [, name, func, list] of code.matchAll(
    /(\w+)(?:\.(\w+))?\((?:cross\(cur\),? ?)?((?:"(?:[^"\\]|\\.)*"(?:, )?)*)\)/g,
  )) {
    const args = JSON.parse(`[${list}]`);
    if (func) callRealm(context, imported.find((path) => path.endsWith(`/${name}`)) ?? name, func, args);
    else if (name === 'println') output += `${args.join(' ')}\n`;
    else if (name === 'panic') panic(args[0]);
    else if (name === 'pay') transfer(context, ...args);
  }
  return output;
}

function deploy(context, { name, path, files }) {
  const { ledger, scripts, caller, height } = context;
  const badPath = (cause) => refuse('/vm.InvalidPkgPathError', cause);
  if (!/^gno\.land\/[rp](\/[a-z][a-z0-9_]*)+$/.test(path)) badPath(`invalid package path "${path}"`);
  if (
    name !==
    path
      .replace(/\/v\d+$/, '')
      .split('/')
      .at(-1)
  )
    badPath(`package name "${name}" does not match its path`);
  if (files.some((file, index) => index > 0 && files[index - 1].name >= file.name))
    badPath(`mempackage "${path}" has unsorted files`);
  if (ledger.realms[path]) refuse('/vm.PkgExistError', `package already exists: ${path}`);
  if (!files.some((file) => file.name === 'gnomod.toml' && file.body.includes(`"${path}"`)))
    recovered(`gnomod.toml not found for package "${path}"`);
  const parks = context.params.code_submission_policy === 'inert';
  if (!parks) typeCheck(path, files);
  const cla = ledger.realms[CLA_REALM]?.state;
  if (cla?.hash && !cla.signers.includes(caller))
    refuse('/vm.UnauthorizedUserError', `address ${caller} has not signed the required CLA`);
  if (parks) {
    ledger.parked[path] = caller;
    return;
  }
  const stamp = `\n[addpkg]\n  creator = "${caller}"\n  height = ${height}\n`;
  ledger.realms[path] = {
    files: Object.fromEntries(
      files.map((file) => [file.name, file.name === 'gnomod.toml' ? file.body + stamp : file.body]),
    ),
    state: structuredClone(scripts.get(path)?.state ?? {}),
  };
}

const HANDLERS = {
  '/bank.MsgSend'(context, { to_address: to, amount }) {
    if (!isAddress(to) || amount === '') refuse('/std.InvalidCoinsError', 'send amount must be positive');
    transfer(context, to, amount);
  },
  '/vm.m_call'(context, { pkg_path: path, func, args = [], send, max_deposit: cap }) {
    context.useGas(700_000);
    return `${typed(withDeposit(context, cap, () => callRealm(context, path, func, args, send)))}\n\n`;
  },
  '/vm.m_run'(context, { package: { name, files }, max_deposit: cap }) {
    context.useGas(700_000);
    if (name !== 'main') refuse('/vm.InvalidPkgPathError', 'package name must be main');
    typeCheck(`gno.land/e/${context.caller}/run`, files);
    return withDeposit(context, cap, () => runScript(context, files[0].body));
  },
  '/vm.m_addpkg'(context, message) {
    context.useGas(2_500_000);
    withDeposit(context, message.max_deposit, () => deploy(context, message.package));
  },
  '/auth.m_create_session': ({ ledger, time }, message) => createSession(ledger, message, time),
  '/auth.m_revoke_session': ({ ledger, caller }, { session_key: key }) =>
    revokeSession(ledger, caller, addressOfKey(key)),
  '/auth.m_revoke_all_sessions'({ ledger, caller }) {
    for (const { address } of sessionsOf(ledger, caller)) revokeSession(ledger, caller, address);
  },
};

/** Gives the message's data, or throws a `Refusal`. */
export function runMessage(context, message) {
  context.useGas(300_000);
  return HANDLERS[message['@type']]({ ...context, caller: signerOf(message) }, message) ?? '';
}
