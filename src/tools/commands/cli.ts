import { openSession, type PolicyMode, type Session } from '../../app/session.js';
import { Home } from '../../config/home.js';
import type { Env } from '../../config/invalid.js';
import { namespaceOf } from '../../core/chain-id.js';
import { toWaybillError, WaybillError } from '../../core/errors.js';
import type { Storage } from '../../core/store.js';
import { type Operator, openOperator, type SealedOperator } from '../../custody/operator-keys.js';
import { sealedKeyOf } from '../../engine/admin/operators.js';
import type { State } from '../../engine/state/state.js';
import type { GnoHost, GnoOptions } from '../../features/gno/host.js';
import type { Actor } from '../../journal/line.js';
import { EXIT } from './exit.js';
import type { Lines, Terminal } from './terminal.js';

export const usesGno = ({ accounts, lanes }: State): boolean =>
  [...lanes.values(), ...[...accounts.values()].flatMap(({ binding }) => binding ?? [])].some(
    ({ chain }) => namespaceOf(chain) === 'gno',
  );

/** What a command has to work with. Whatever it opens is closed when it returns. */
export class Cli {
  readonly actor: Actor;
  readonly #interrupt = new AbortController();
  #home: Home | undefined;
  #session: Session | undefined;
  #storage: Storage | undefined;

  constructor(
    readonly terminal: Terminal,
    readonly env: Env,
  ) {
    this.actor = { kind: 'cli', name: (env.USER ?? env.LOGNAME)?.slice(0, 64) };
  }

  get home(): Home {
    this.#home ??= new Home(this.env, (message) => this.terminal.err([`waybill: ${message}`]));
    return this.#home;
  }

  /** If the command has opened one. */
  get session(): Session | undefined {
    return this.#session;
  }

  /** From the first use of this, Ctrl-C ends a wait rather than the process. A second one ends the process. */
  get interrupted(): AbortSignal {
    // Not `once`: proper-lockfile's handler kills the process when it finds no other listening.
    for (const signal of ['SIGINT', 'SIGTERM'] as const) {
      if (!process.listeners(signal).includes(this.#abort)) process.on(signal, this.#abort);
    }
    return this.#interrupt.signal;
  }

  async open(
    policyMode: PolicyMode,
    options?: { watch?: boolean; ephemeral?: boolean; actor?: Actor },
  ): Promise<Session> {
    const session = await openSession(this.home, options?.actor ?? this.actor, policyMode, options);
    this.#session = session;
    // An operator's commands reach gno.land only in a home that has used it.
    if (!options && policyMode !== 'ignore' && (await session.engine.ledger.read(usesGno)))
      (await this.gnoIfLoadable())?.attach(session.engine);
    return session;
  }

  /** For a command that works on the journal without the engine. */
  async storage(): Promise<Storage> {
    this.#storage ??= await this.home.storage();
    return this.#storage;
  }

  /** A fault in gno.land's profiles must not stop a command that may have nothing to do with them. */
  async gnoIfLoadable(): Promise<GnoHost | undefined> {
    const { GnoHost } = await import('../../features/gno/host.js');
    try {
      return new GnoHost(this.home);
    } catch (error) {
      this.home.report(`gno.land's chains cannot be reached: ${toWaybillError(error).message}`);
      return undefined;
    }
  }

  /** A session for the gno tools. Their profiles are checked before the home is touched. */
  async openGno(
    policyMode: PolicyMode,
    gno: GnoOptions,
    options: { watch?: boolean; actor?: Actor } = {},
  ): Promise<Session & { gno: GnoHost }> {
    const { GnoHost } = await import('../../features/gno/host.js');
    const host = new GnoHost(this.home, gno);
    const session = await this.open(policyMode, options);
    return { ...session, gno: host.attach(session.engine) };
  }

  async unlockOperator({ engine }: Session, name: string | undefined): Promise<Operator> {
    return this.unlock(await sealedKeyOf(engine, name));
  }

  async unlock(key: SealedOperator): Promise<Operator> {
    return openOperator(key, await this.terminal.secret(`Passphrase of ${key.name}`));
  }

  /** Until a home has an operator, whoever holds the master key may do everything. */
  async operatorIfAny(session: Session, name: string | undefined): Promise<Operator | undefined> {
    const any = await session.engine.ledger.read((state) => state.operators.size > 0);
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
