import type { Home } from '../../config/home.js';
import type { Env } from '../../config/invalid.js';
import type { ChainDriver } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Snapshot, Storage } from '../../core/store.js';
import { type Operator, openOperator, type SealedOperator } from '../../custody/operator-keys.js';
import { chooseOperator, type Source, sealedKeyOf } from '../../engine/index.js';
import type { Actor } from '../../journal/line.js';
import { usedChains } from '../../queries/accounts-view.js';
import { type Inspection, inspectJournal } from '../../queries/inspection.js';
import type { PolicyMode, Session, SessionOptions } from '../session.js';
import type { Toolset } from '../toolset.js';
import { EXIT } from './exit.js';
import type { Lines, Terminal } from './terminal.js';

/** What the commands need of the layers above them. */
export interface App {
  newHome(env: Env, report: (message: string) => void): Home;
  openSession(home: Home, actor: Actor, policyMode: PolicyMode, options?: SessionOptions): Promise<Session>;
  /** The drivers of the chains that features reach with no entry in config.toml, if the home has used any. */
  otherDrivers(home: Home, usedChains: readonly string[]): Promise<ChainDriver[]>;
  serve(cli: Cli, toolsets: readonly Toolset[]): Promise<number>;
}

/** What a command has to work with. Whatever it opens is closed when it returns. */
export class Cli {
  readonly actor: Actor;
  readonly #interrupt = new AbortController();
  #home: Home | undefined;
  #session: Session | undefined;
  #storage: Storage | undefined;

  constructor(
    readonly app: App,
    readonly terminal: Terminal,
    readonly env: Env,
  ) {
    this.actor = { kind: 'cli', name: (env.USER ?? env.LOGNAME)?.slice(0, 64) };
  }

  get home(): Home {
    this.#home ??= this.app.newHome(this.env, (message) => this.terminal.err([`waybill: ${message}`]));
    return this.#home;
  }

  /** From the first use of this, Ctrl-C ends a wait rather than the process. A second one ends the process. */
  get interrupted(): AbortSignal {
    // Not `once`: proper-lockfile's handler kills the process when it finds no other listening.
    for (const signal of ['SIGINT', 'SIGTERM'] as const) {
      if (!this.terminal.process.listeners(signal).includes(this.#abort))
        this.terminal.process.on(signal, this.#abort);
    }
    return this.#interrupt.signal;
  }

  /** With no `options`, it also loads a driver for every chain that the home has used, as operators' commands need. */
  async open(policyMode: PolicyMode, options?: SessionOptions & { actor?: Actor }): Promise<Session> {
    const session = await this.app.openSession(this.home, options?.actor ?? this.actor, policyMode, options);
    this.#session = session;
    if (options || policyMode === 'ignore') return session;
    const { engine } = session;
    for (const driver of await this.app.otherDrivers(this.home, await engine.read(usedChains)))
      engine.drivers.set(driver.info.id, driver);
    return session;
  }

  /** For a command that works on the journal without the engine. */
  async storage(): Promise<Storage> {
    this.#storage ??= await this.home.storage();
    return this.#storage;
  }

  /** Reads the home's journal, or `options.file`, and shows progress. It needs no key and writes nothing. */
  readJournal<T>(options: Inspection, read: (source: Source & Snapshot) => Promise<T>): Promise<T> {
    return inspectJournal(this.home, read, { progress: this.terminal.progress, ...options });
  }

  /** At a terminal, a person who has not said which of several operators they are is asked. */
  async operatorKey({ engine }: Session, name: string | undefined): Promise<SealedOperator> {
    const operators = await engine.read((state) => new Map(state.operators));
    if (name !== undefined || operators.size < 2 || !this.terminal.isInteractive)
      return sealedKeyOf(engine, name);
    const question = `Which operator are you (${[...operators.keys()].join(', ')})?`;
    return sealedKeyOf(
      engine,
      await this.terminal.ask(question, (answer) => chooseOperator(operators, answer)),
    );
  }

  async unlockOperator(session: Session, name: string | undefined): Promise<Operator> {
    return this.unlock(await this.operatorKey(session, name));
  }

  async unlock(key: SealedOperator): Promise<Operator> {
    return openOperator(key, await this.terminal.secret(`Passphrase of ${key.name}`));
  }

  /** Until a home has an operator, whoever holds the master key may do everything. */
  async operatorIfAny(session: Session, name: string | undefined): Promise<Operator | undefined> {
    const any = await session.engine.read((state) => state.operators.size > 0);
    return any ? this.unlockOperator(session, name) : undefined;
  }

  /** Only a person at a terminal is shown `lines` and asked, and not if they gave `--yes`. */
  async agrees({ yes }: { yes: boolean }, question: string, lines: Lines = []): Promise<boolean> {
    if (yes || !this.terminal.isInteractive) return true;
    this.terminal.err(lines);
    return this.terminal.confirm(question);
  }

  /** Fails before any work is done if a question could not be asked later. */
  assertCanAsk(flag: string): void {
    if (this.terminal.isInteractive) return;
    throw new WaybillError('confirmation_required', {
      message: 'This command asks before it acts, and stdin is not a terminal.',
      hint: `Pass ${flag}.`,
    });
  }

  async close(): Promise<void> {
    await this.#session?.close();
    await this.#storage?.close();
  }

  readonly #abort = () =>
    this.#interrupt.signal.aborted ? process.exit(EXIT.interrupted) : this.#interrupt.abort();
}
