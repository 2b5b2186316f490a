// The ABCI queries, but for simulation.
import { isAddress } from './amino.js';
import { coinsText, refuse, sessionsOf } from './ledger.js';
import { panic, scripted, typed } from './vm.js';

const json = (value) => JSON.stringify(value, null, 2);

const baseAccount = ({ address, coins, publicKey, number, sequence }) => ({
  address,
  coins: coinsText({ ugnot: coins?.ugnot }),
  public_key: publicKey,
  account_number: `${number}`,
  sequence: `${sequence}`,
});

const sessionAccount = (session) => ({
  BaseSessionAccount: {
    BaseAccount: baseAccount(session),
    master_address: session.master,
    expires_at: `${session.expiresAt}`,
    ...(session.limit > 0n && { spend_limit: `${session.limit}ugnot` }),
    ...(session.period > 0 && { spend_period: `${session.period}` }),
    ...(session.used > 0n && { spend_used: `${session.used}ugnot` }),
    spend_reset: `${session.reset}`,
  },
  allow_paths: session.paths,
});

function accountQuery(ledger, path) {
  const [module, , address, kind, session] = path.split('/');
  if (!isAddress(address)) refuse('/std.InvalidAddressError', `invalid query address ${address}`);
  const account = ledger.accounts[address];
  if (module === 'bank') return json(coinsText(account?.coins));
  if (kind === 'sessions') {
    const all = sessionsOf(ledger, address).map((one) => ({
      '@type': '/gno.SessionAccount',
      ...sessionAccount(one),
    }));
    return json(all.length > 0 ? all : null);
  }
  if (kind === 'session')
    return json(
      sessionAccount(
        ledger.sessions[`${address}/${session}`] ?? refuse('/std.SessionNotFoundError', 'session not found'),
      ),
    );
  return json(account ? { BaseAccount: baseAccount(account), attributes: '0' } : null);
}

function realmAt({ realms, scripts }, path) {
  const realm = realms[path] ?? refuse('/vm.InvalidPkgPathError', `package not found: ${path}`);
  return { ...scripts.get(path), state: structuredClone(realm.state) };
}

const VM = {
  qrender(packages, data) {
    const [, path, subpath] = /^(.*?):(.*)$/s.exec(data) ?? [];
    if (path === undefined) throw new Error('expected <pkgpath>:<path> syntax in query input data');
    const { render, state } = realmAt(packages, path);
    if (!render) refuse('/vm.NoRenderDeclError', 'render function not declared');
    return scripted(() => render(state, subpath));
  },

  /** An expression is a field of the realm's state, or one of its `views` with JSON literals for arguments. */
  qeval(packages, data) {
    const [, path, name, args] = /^([^/]*\/[^.]*)\.([^(]*)(?:\((.*)\))?/s.exec(data) ?? [];
    if (path === undefined) throw new Error('expected <pkgpath>.<expression> syntax in query input data');
    const { views = {}, state } = realmAt(packages, path);
    if (!Object.hasOwn(args === undefined ? state : views, name))
      panic(`${path}:0:0: name ${name} not declared:`);
    return typed(
      args === undefined ? state[name] : scripted(() => views[name](state, ...JSON.parse(`[${args}]`))),
    );
  },

  qfile({ realms }, data) {
    const [, path, name] = /^(.*)\/([^/]*\.[^/]*|LICENSE|README)$/.exec(data) ?? [];
    if (name)
      return realms[path]?.files[name] ?? refuse('/vm.InvalidFileError', `file "${data}" is not available`);
    const { files } = realms[data] ?? refuse('/vm.InvalidPackageError', `package "${data}" is not available`);
    return Object.keys(files).sort().join('\n');
  },

  qpkgmeta_json({ realms, parked }, path) {
    if (parked[path])
      return json({
        path,
        status: 'inert',
        creator: parked[path],
        pending: true,
        reason: 'waiting for an approver',
      });
    return json({ path, status: realms[path] ? 'live' : 'absent' });
  },
  qinertpaths: ({ parked }, prefix) =>
    Object.keys(parked)
      .filter((path) => path.startsWith(prefix))
      .join('\n'),
  qpaths({ realms }, data, search) {
    const limit = Math.min(Number(new URLSearchParams(search).get('limit') ?? 1000), 10_000);
    const matches = (path) =>
      data.startsWith('@')
        ? `${path.replace(/^gno\.land\/[rp]\//, '@')}/`.startsWith(`${data}/`)
        : path.startsWith(data);
    return Object.keys(realms).filter(matches).sort().slice(0, limit).join('\n');
  },
};

/** `ledger` is the one at the height asked for, and `realms` are always the latest, as on a real node. */
export function query({ ledger, gasPrice, params, ...packages }, path, data) {
  const [, name, search] = /^vm\/(\w+)(?:\?(.*))?$/.exec(path) ?? [];
  if (VM[name]) return VM[name]({ ...packages, parked: ledger.parked }, data, search);
  if (/^(auth\/accounts|bank\/balances)\//.test(path)) return accountQuery(ledger, path);
  if (path === 'auth/gasprice') return json({ gas: '1000', price: `${gasPrice}ugnot` });
  if (path === 'params/vm:p:storage_price') return json('100ugnot');
  if (path === 'params/vm:p:default_deposit') return json('600000000ugnot');
  if (path.startsWith('params/vm:p:')) return json(params[path.slice('params/vm:p:'.length)]) ?? '';
  return refuse('/std.UnknownRequestError', `unknown query path ${path}`);
}
