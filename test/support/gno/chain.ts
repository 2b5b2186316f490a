import { addressOfKey, base64, encode, keyOfGpub, keyPair, sha256, signBytesOf, unbase64 } from './amino.js';
import { copyOf, execute, failure, responseBase } from './execute.js';
import {
  createSession,
  credit,
  MAX_GAS,
  newLedger,
  refuse,
  revokeSession,
  sessionKeyOf,
  signerOf,
} from './ledger.js';
import { query } from './queries.js';
import { CLA_REALM } from './vm.js';

/** The public key that every local node funds. */
export const TEST1 = keyPair(
  Buffer.from('ea97b9fddb7e6bf6867090a7a819657047949fbb9466d617f940538efd888605', 'hex'),
);
const BANK = keyPair(Buffer.alloc(32, 9));
const GENESIS_UGNOT = 10_000_000_000_000n;

class RpcError extends Error {
  constructor(code, message, data) {
    super(message);
    this.error = { code, message, data };
  }
}

function internal(data) {
  throw new RpcError(-32603, 'Internal error', data);
}

function integer(text = '0') {
  if (typeof text !== 'string')
    throw new RpcError(-32602, 'Invalid params', 'Amino:JSON int64 expects quoted values');
  return Number(text);
}

const hashOf = (bytes) => sha256(bytes).toString('hex');
const listed = (transactions) => (transactions.length > 0 ? transactions.map(base64) : null);

/** A gno.land node with no I/O and no timers. Hashes are lower-case hex, and `now` gives milliseconds. */
export class GnoChain {
  /** In ugnot for 1,000 gas. */
  gasPrice = 1n;
  /** Behaviour by package path. Set one before a package is deployed there. */
  scripts = new Map();
  /** The virtual machine's. Under the `inert` policy a deploy is parked. */
  params = { code_submission_policy: 'permissionless', run_submitters: null, syscla_pkgpath: CLA_REALM };
  /** As nodes did before v1.2.0, with a deploy or a script. */
  simulatesUnsigned = false;
  #resets = 0;

  /** `salt` keeps two nodes that begin in the same millisecond from sharing a first block. */
  constructor({ chainId = 'dev', now, salt = '' }) {
    Object.assign(this, { chainId, now, salt });
    this.reset();
  }

  /** A new genesis. Account numbers start from the same place unless `firstNumber` says otherwise. */
  reset({ chainId = this.chainId, firstNumber = 31 } = {}) {
    this.#resets += 1;
    Object.assign(this, {
      chainId,
      blocks: [],
      pool: [],
      cache: new Set(),
      results: new Map(),
      replayed: [],
    });
    /** Every transaction that has paid its fee, in order: `{ hash, height, signer, session, tx, error }`. */
    this.executed = [];
    this.ledger = newLedger(firstNumber);
    this.#amend((ledger) => {
      for (const { address } of [BANK, TEST1]) credit(ledger, address, { ugnot: GENESIS_UGNOT });
    });
  }

  /** As gnodev does: a new chain whose genesis replays what succeeded, with every sequence at 0 again. */
  reload() {
    const timeAt = (height) => `${Math.floor(this.blocks[height - 1].time / 1000)}`;
    const replayed = this.executed
      .filter(({ error }) => !error)
      .map(({ tx, height }) => ({ tx, metadata: { timestamp: timeAt(height) } }));
    replayed.unshift(...this.replayed);
    const { realms } = this.ledger;
    this.reset();
    this.replayed = replayed;
    this.#amend((ledger) => Object.assign(ledger, { realms }));
  }

  get height() {
    return this.blocks.length;
  }

  balance = (address) => this.ledger.accounts[address]?.coins.ugnot ?? 0n;
  sequence = (address) => this.ledger.accounts[address]?.sequence ?? 0;
  state = (path) => this.ledger.realms[path]?.state;
  sentBy = (address) => this.executed.filter(({ signer }) => signer === address);

  /** Makes a block of the pool, or of the bytes given, which need not have passed through it. */
  mine(transactions = this.pool) {
    const time = Math.max(this.now(), (this.blocks.at(-1)?.time ?? 0) + 1);
    const height = this.height + 1;
    for (const [index, bytes] of transactions.entries()) {
      const { ledger, tx, result } = execute(this, this.ledger, bytes, 'deliver', time);
      const [hash, error] = [hashOf(bytes), result.ResponseBase.Error];
      this.ledger = ledger;
      this.results.set(hash, {
        hash: base64(sha256(bytes)),
        height: `${height}`,
        index,
        tx_result: result,
        tx: base64(bytes),
      });
      this.cache[error ? 'delete' : 'add'](hash);
      if (tx)
        this.executed.push({
          hash,
          height,
          signer: signerOf(tx.msg[0]),
          session: sessionKeyOf(tx)?.split('/')[1],
          tx,
          error,
        });
    }
    const hash = base64(sha256(`${this.salt}${this.#resets}/${height}/${time}`));
    this.blocks.push({ hash, time, transactions: [...transactions], ledger: this.ledger });
    this.#recheck(this.pool.filter((bytes) => !transactions.some((mined) => mined.equals(bytes))));
  }

  /** Forgets pending transactions, as a restart does. Later sequences go with them. */
  drop(hashes = this.pool.map(hashOf)) {
    for (const hash of hashes) this.cache.delete(hash);
    this.#recheck(this.pool.filter((bytes) => !hashes.includes(hashOf(bytes))));
  }

  /** Bytes signed by a `keyPair`, at its committed sequence unless told otherwise. */
  sign(key, message, { fee = '20000ugnot', ...numbers } = {}) {
    const tx = { msg: [message], fee: { gas_wanted: '20000000', gas_fee: fee }, memo: '' };
    const signature = key.sign(
      signBytesOf(tx, this.chainId, { ...this.ledger.accounts[key.address], ...numbers }),
    );
    return encode('Tx', { ...tx, signatures: [{ pub_key: key.publicKey, signature }] });
  }

  /** Sends ugnot in a block of its own, which leaves the pool waiting. Gives the hash. */
  fund(address, amount = 100_000_000n, from = BANK) {
    const message = {
      '@type': '/bank.MsgSend',
      from_address: from.address,
      to_address: address,
      amount: `${amount}ugnot`,
    };
    const bytes = this.sign(from, message, { fee: `${20_000n * this.gasPrice}ugnot` });
    this.mine([bytes]);
    return hashOf(bytes);
  }

  /** Puts a package on the chain, as `{ files, state, calls, views, render }`: see realms.ts. */
  place(path, script = {}) {
    this.scripts.set(path, script);
    this.#amend(({ realms }) => {
      realms[path] = { files: script.files ?? {}, state: structuredClone(script.state ?? {}) };
    });
  }

  /** As the master would with gnokey. `paths` are the chain's, such as `vm/exec:<realm>`. Gives the session's address. */
  grant(master, gpub, { paths, spendLimit = '10000000ugnot', expiresAt = 0, period = 0 }) {
    const key = keyOfGpub(gpub);
    const message = {
      creator: master,
      session_key: key,
      allow_paths: paths,
      spend_limit: spendLimit,
      expires_at: expiresAt,
      spend_period: period,
    };
    this.#amend((ledger) => createSession(ledger, message, Math.floor(this.now() / 1000)));
    return addressOfKey(key);
  }

  revoke(master, sessionAddress) {
    this.#amend((ledger) => revokeSession(ledger, master, sessionAddress));
  }

  /** Answers a parsed JSON-RPC request, or a batch of them. */
  handle(request) {
    if (Array.isArray(request)) return request.map((one) => this.handle(one));
    const { id, method, params } = request;
    try {
      if (!Object.hasOwn(this.#methods, method)) throw new RpcError(-32601, 'Method not found');
      if (params?.constructor !== Object)
        throw new RpcError(-32602, 'Invalid params', 'expected named parameters');
      return { jsonrpc: '2.0', id, result: this.#methods[method](params) };
    } catch (thrown) {
      const { error = { code: -32603, message: 'Internal error', data: thrown.message } } = thrown;
      return { jsonrpc: '2.0', id, error };
    }
  }

  #methods = {
    status: () => ({
      node_info: { network: this.chainId, moniker: 'stand-in', other: { tx_index: 'off' } },
      sync_info: {
        latest_block_hash: this.blocks.at(-1).hash,
        latest_block_height: `${this.height}`,
        latest_block_time: new Date(this.blocks.at(-1).time).toISOString(),
        catching_up: false,
      },
    }),

    genesis: () => ({ genesis: { app_state: { txs: this.replayed } } }),

    consensus_params: () => ({
      block_height: `${this.height}`,
      consensus_params: { Block: { MaxTxBytes: '1000000', MaxGas: `${MAX_GAS}` } },
    }),

    block: ({ height: asked }) => {
      const height = integer(asked) || this.height;
      const { hash, time, transactions } =
        this.blocks[height - 1] ??
        internal('height must be less than or equal to the current blockchain height');
      const header = {
        chain_id: this.chainId,
        height: `${height}`,
        time: new Date(time).toISOString(),
        num_txs: `${transactions.length}`,
      };
      return {
        block_meta: { block_id: { hash }, header },
        block: { header, data: { txs: listed(transactions) } },
      };
    },

    tx: ({ hash }) => {
      const hex = unbase64(hash).toString('hex');
      return this.results.get(hex) ?? internal(`Could not find tx result for hash #${hex.toUpperCase()}`);
    },

    unconfirmed_txs: ({ limit }) => {
      const some = this.pool.slice(0, Math.min(integer(limit) || 30, 100));
      return { n_txs: `${some.length}`, total: `${this.pool.length}`, txs: listed(some) };
    },

    broadcast_tx_sync: ({ tx }) => {
      const bytes = unbase64(tx);
      if (this.cache.has(hashOf(bytes))) internal('Tx already exists in cache');
      const { Error: error, Log: log } = this.#admit(bytes);
      return { error, data: null, log, hash: base64(sha256(bytes)) };
    },

    abci_query: ({ path, data, height }) => {
      const answer = (base, Value = null) => ({
        response: { ResponseBase: base, Key: null, Value, Proof: null, Height: '0' },
      });
      if (path === '.app/simulate') {
        const {
          ResponseBase: base,
          GasWanted,
          GasUsed,
        } = execute(this, this.ledger, unbase64(data), 'simulate').result;
        return answer(
          responseBase(),
          base64(encode('Result', { base, gas_wanted: GasWanted, gas_used: GasUsed })),
        );
      }
      try {
        const { ledger } =
          this.blocks.at(integer(height) - 1) ?? refuse('/std.InternalError', '', { log: '' });
        const view = {
          ledger,
          realms: this.ledger.realms,
          scripts: this.scripts,
          gasPrice: this.gasPrice,
          params: this.params,
        };
        return answer(responseBase({ Data: base64(query(view, path, unbase64(data).toString())) }));
      } catch (thrown) {
        return answer(failure(thrown));
      }
    },
  };

  #amend(change) {
    const ledger = copyOf(this.ledger);
    change(ledger);
    this.ledger = ledger;
    this.mine([]);
  }

  /** The pool is checked against a ledger of its own, in which pending transactions have paid and used their sequences. */
  #admit(bytes) {
    const { ledger, result } = execute(this, this.checked, bytes, 'check');
    this.checked = ledger;
    if (!result.ResponseBase.Error) this.pool.push(bytes);
    this.cache[result.ResponseBase.Error ? 'delete' : 'add'](hashOf(bytes));
    return result.ResponseBase;
  }

  #recheck(pending) {
    Object.assign(this, { pool: [], checked: this.ledger });
    for (const bytes of pending) this.#admit(bytes);
  }
}
