import { REGISTRY } from '../../../src/app/product.js';
import { addRemoteAccount } from '../../../src/engine/index.js';
import { Board } from './board.js';
import { Seller } from './seller.js';
import { Signer } from './signer.js';
// The engine loads these on first use, which takes real time while simulated time would run on.

import { createConnectToken } from '../../../src/engine/admin/connect-tokens.js';
import { Draft } from '../../../src/engine/ledger/commit.js';
import { memoryArchive } from '../../../src/engine/state/archive.js';
import { liveConnectToken } from '../../../src/engine/state/owners.js';
import { Replayer } from '../../../src/engine/state/replayer.js';
import { SILENT, SOLD } from './market.js';
import 'tiny-secp256k1';
import '../../../src/custody/derive.js';
import { parseAmount } from '../../../src/core/amounts.js';
import { toWaybillError } from '../../../src/core/errors.js';
import { Vault } from '../../../src/custody/vault.js';
import { addAccount } from '../../../src/engine/admin/accounts.js';
import { adoptPolicy, applyPolicy } from '../../../src/engine/admin/policies.js';
import { Engine } from '../../../src/engine/engine.js';
import { Watcher } from '../../../src/engine/watcher.js';
import { Agents } from './agents.js';
import { Audit } from './audit.js';
import { BLOCK_MS, UNFINAL_BLOCKS } from './chain.js';
import { Disk } from './disk.js';
import { INDEX_FAULTS, IndexDisk } from './index-files.js';
import { Process } from './process.js';
import { seededRandom, Time } from './time.js';

const ACTOR = { kind: 'library' };
const MASTER_KEY = new Uint8Array(32).fill(7);
const MASTER_KEYS = { existing: () => MASTER_KEY, forNewVault: () => MASTER_KEY };
const EXPIRY_MS = 45_000;
const INDEXED_EVERY_LINES = 4;
const RESTART_MS = 1000;
// Longer than a node lags or a block takes to be final.
export const RESTORE_MS = 13 * BLOCK_MS;
const CONNECT_TOKENS = ['payroll', 'suppliers'];

/** One machine with one home and several servers, wired as `Home` wires them, and a chain. */
export class World {
  time = new Time();
  /** The things of interest that have happened. */
  seen = new Set();
  /** What happened, in order. It is the same in every run of a scenario. */
  history = [];
  /** The first broken promise. */
  failure;
  processes = [];
  isCalm = false;
  #setup;
  #signer;
  #index = new IndexDisk((count) => this.#harmIndex(count));
  #ids = 0;
  #mark;
  #isRestoring = false;
  /** The home as it was before each step. */
  #copies = [];

  constructor(simulatedChain, setup) {
    this.#setup = setup;
    this.random = seededRandom(setup.seed);
    this.chain = simulatedChain(this, setup);
    this.limits = {
      perDay: parseAmount(setup.perDay, this.chain.decimals, 'perDay'),
      // A swap's ceiling is that of up to four calls.
      maxFee: (setup.allowance === undefined ? 4n : 8n) * this.chain.usualCeiling,
      feesPerDay: BigInt(setup.feeCeilingsPerDay ?? 1000) * this.chain.usualCeiling,
      budget: parseAmount('4', this.chain.decimals, 'budget'),
    };
    this.disk = new Disk(this);
    this.audit = new Audit(this);
    this.agents = new Agents(this);
    this.seller = new Seller(this);
    this.signer = new Signer(this);
  }

  saw = (what) => void this.seen.add(what);

  record = (what) => void this.history.push(`${this.time.elapsed} ms: ${what}`);

  /** Checks run inside the engine's own calls, where it would take a thrown error for a fault and carry on. */
  check = (assertions) => {
    try {
      assertions();
    } catch (error) {
      this.failure ??= error;
    }
  };

  /** Lets time pass, and throws as soon as a promise is broken. */
  async run(ms, isDone = () => false) {
    await this.time.run(ms, () => this.failure || isDone());
    if (this.failure) throw this.failure;
  }

  async open() {
    this.#mineForever();
    for (let server = 0; server < this.#setup.servers; server++) this.#start(server);
    await this.run(RESTART_MS);
    const { secret } = this.chain.account;
    const about = { label: 'payer', origin: this.#setup.origin, shared: this.#setup.shared };
    const { context } = this.process(0);
    const adding = this.#setup.remoteSigner
      ? addRemoteAccount(context.engine, ACTOR, { type: 'aws_kms', keyId: 'simulated' }, about)
      : (this.chain.own?.addAccount(context, about) ?? addAccount(context.engine, ACTOR, secret, about));
    void adding.then(({ accountId }) => {
      this.accountId = accountId;
    });
    await this.run(RESTART_MS);
    this.#signer = context.engine.vault.journalSigner();
    void this.issueTokens(context);
    await this.run(this.#setup.connectTokens ? RESTART_MS : 0);
    if (this.#setup.quorum) await this.#seatBoard(context);
  }

  async #seatBoard({ engine }) {
    const board = new Board(this);
    void board.seat(engine).then(() => {
      this.board = board;
      return adoptPolicy(engine, ACTOR, this.#policy());
    });
    await this.run(3 * RESTART_MS);
  }

  /** Two of every twelve keys belong to each connect token. */
  ownerOf(key) {
    return this.#setup.connectTokens && key < 12 ? CONNECT_TOKENS[(key % 6) - 4] : undefined;
  }

  assetOf(key) {
    return (this.#setup.erc20 && key < 12 && [SOLD, SILENT][(key % 4) - 1]) || 'native';
  }

  /** Those that are not live, as after a restore. */
  async issueTokens({ engine }) {
    const { id: chain, decimals } = this.chain;
    const budget = { native: { name: 'coin', decimals, perDay: `${this.limits.budget}` } };
    for (const name of this.#setup.connectTokens ? CONNECT_TOKENS : [])
      if (!liveConnectToken(this.audit.state, name, 0))
        await createConnectToken(engine, ACTOR, { name, readOnly: false, chain, budget });
  }

  get mayLiftLimits() {
    return this.#setup.feeCeilingsPerDay !== undefined;
  }

  keepCopy() {
    if (!this.#isRestoring)
      this.#copies.push({ lines: this.disk.lines.slice(0, this.disk.durable), vault: this.disk.vault });
  }

  /**
   * Puts back a copy: by `backup restore`, by hand with the mark and the index left as evidence, or with the whole
   * machine. What the lost lines had signed and the chain has not mined is never mined: no wallet could know of it.
   */
  restore(back, how) {
    if (this.#isRestoring) return;
    this.#copies.length = Math.max(this.#copies.length - back, 1);
    const { lines, vault } = this.#copies.at(-1);
    this.#isRestoring = true;
    for (const process of this.processes) process.kill();
    this.saw(`restored ${how}`);
    this.audit.rewind(lines);
    this.audit.messages.rewind(how !== 'with its machine');
    this.seller.kept.clear();
    this.disk.putBack(lines, vault);
    if (how === 'with its machine') {
      this.#mark = undefined;
      this.#index.files.clear();
      this.#index.checkpoints.length = 0;
    }
    if (how === 'from a backup') {
      const replayer = new Replayer(REGISTRY, memoryArchive());
      for (const line of lines) replayer.take(line);
      const draft = new Draft(replayer, this.#signer);
      draft
        .begin(
          ACTOR,
          this.time.trueNow,
          () => {},
          () => {},
        )
        .act({ type: 'Frozen', cause: 'restored' });
      this.disk.putBack([...lines, ...draft.lines], vault, lines.length);
    }
    this.time.after(RESTORE_MS, () => {
      this.#isRestoring = false;
      this.chain.forgetPool();
      for (const server of this.processes.keys()) this.#start(server);
    });
  }

  /** What an operator does when the limits leave no room for the payment that would fill a gap. */
  liftLimits({ engine }) {
    this.limits.areLifted = true;
    const { rules, depths } = this.#policy();
    const { assets, feesPerDay, ...others } = rules.chains[this.chain.id];
    return applyPolicy(engine, ACTOR, { ...rules, depths, chains: { [this.chain.id]: others } });
  }

  process(server) {
    return this.processes[server % this.processes.length];
  }

  crash(process, downMs) {
    if (process.dead) return;
    process.kill();
    this.record(`server ${this.processes.indexOf(process)} is down`);
    this.time.after(downMs, () => {
      if (!this.#isRestoring && this.processes.includes(process))
        this.#start(this.processes.indexOf(process));
    });
  }

  losePower(downMs) {
    for (const process of this.processes) this.crash(process, downMs);
    this.disk.losePower();
  }

  calm() {
    this.isCalm = true;
    this.record('calm');
    for (const spell of [this.disk.fault, this.time.skew, this.seller.fault, this.signer.fault]) spell.lift();
    for (const process of this.processes) process.trap = undefined;
    this.chain.calm();
  }

  /** It draws no random number, so a scenario is the same with an index as without. */
  #harmIndex(checkpoints) {
    if (this.isCalm || checkpoints % 3 > 0) return;
    const faults = Object.entries(INDEX_FAULTS);
    const pick = this.disk.lines.length;
    const [name, harm] = faults[pick % faults.length];
    harm(this.#index, pick);
    this.saw(`index ${name}`);
  }

  #mineForever() {
    this.chain.mine();
    this.time.after(BLOCK_MS, () => this.#mineForever());
  }

  #start(server) {
    const process = new Process(this.time);
    this.processes[server] = process;
    this.#boot(process, server < this.#setup.watchers).catch((error) => {
      this.check(() => this.audit.shown(toWaybillError(error).toJSON()));
      this.crash(process, RESTART_MS);
    });
  }

  async #boot(process, watches) {
    const engine = await Engine.open({
      registry: REGISTRY,
      store: this.disk.journalStore(process),
      vault: new Vault(this.disk.vaultStore(process), MASTER_KEYS, 'journal.jsonl'),
      index: { files: this.#index.of(process), everyLines: INDEXED_EVERY_LINES },
      headMark: {
        read: () => (this.#mark ? [this.#mark] : []),
        write: (_publicKey, seen) => {
          if (!process.dead) this.#mark = seen;
        },
      },
      drivers: [this.chain.driver(process)],
      openSigner: this.signer.of(process),
      clock: process.clock,
      newId: () => `00000000-0000-7000-8000-${`${++this.#ids}`.padStart(12, '0')}`,
      expiryMs: { caller: EXPIRY_MS, operator: EXPIRY_MS },
      report: (message) => this.check(() => this.audit.shown({ message })),
    });
    await adoptPolicy(engine, ACTOR, this.#policy());
    if (watches) new Watcher(engine, this.disk.leases(process));
    process.context = { engine, actor: ACTOR, web: this.seller.web(process) };
  }

  #policy() {
    const { id, decimals } = this.chain;
    const { confirmations, finalByDepth } = this.#setup;
    const assets = {
      native: { decimals, perDay: `${this.limits.perDay}`, ...this.board?.rules },
      ...this.chain.tokens,
    };
    const chains = {
      [id]: {
        feeDecimals: decimals,
        maxFee: `${this.limits.maxFee}`,
        feesPerDay: `${this.limits.feesPerDay}`,
        assets,
        allowScripts: true,
        ...(this.#setup.spenders && {
          spenders: this.#setup.spenders.map((index) => this.chain.recipient(index).toLowerCase()).sort(),
          signInDomains: ['shop.invalid'],
        }),
      },
    };
    const depths = { confirmations, ...(finalByDepth && { finalDepth: UNFINAL_BLOCKS + 1 }) };
    return { rules: { restricted: [], chains }, depths: { [id]: depths } };
  }
}
