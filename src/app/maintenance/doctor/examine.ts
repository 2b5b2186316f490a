import { givenMasterKey } from '../../../config/given-key.js';
import type { Home } from '../../../config/home.js';
import type { Settings } from '../../../config/settings.js';
import type { Storage } from '../../../core/store.js';
import { counted } from '../../../core/text.js';
import type { Actor } from '../../../journal/line.js';
import { type Inspection, verifyHome } from '../../../queries/inspection.js';
import type { UsedLane } from '../../../tools/probe.js';
import { systemClock } from '../../../util/timers.js';
import { FEATURES } from '../../product.js';
import { openSession } from '../../session.js';
import { type Check, type Finding, failure, ok, skipped } from './finding.js';
import { checkModes } from './modes.js';
import { checkNodes } from './nodes.js';
import { checkPolicy, checkWithoutOperator } from './policy.js';
import { checkClock, checkRequests } from './state.js';
import { checkVariables } from './variables.js';

const ON_THE_JOURNAL: Check[] = ['master_key', 'lock', 'journal', 'policy', 'clock', 'requests'];

export interface Examiner extends Pick<Inspection, 'progress'> {
  actor: Actor;
}

/** A check that fails stops only those that depend on it. */
class Examination {
  readonly findings: Finding[] = [];
  lanes: UsedLane[] = [];

  constructor(
    readonly home: Home,
    readonly examiner: Examiner,
  ) {}

  /** Undefined if `work` throws, which is then the check's finding. */
  async attempt<T>(check: Check, work: () => T | Promise<T>, say?: (value: T) => string) {
    try {
      const value = await work();
      if (say) this.findings.push(ok(check, say(value)));
      return value;
    } catch (error) {
      this.findings.push(failure(check, error));
      return undefined;
    }
  }

  async inspect(storage: Storage, settings: Settings | undefined): Promise<void> {
    const { home, examiner } = this;
    const exists = await this.attempt(
      'storage',
      () => storage.hasJournal(),
      (has) =>
        has
          ? `The journal is in ${storage.name}.`
          : `The first write will begin a journal in ${storage.name}.`,
    );
    if (exists === undefined) return;
    const hasVault = await this.attempt(
      'master_key',
      () => home.vault(storage).load(),
      (opened) => {
        if (opened) return 'It opens the vault.';
        return `There is no vault yet. A new one gets ${givenMasterKey(home.env) ? 'the key that is set' : 'a generated key'}.`;
      },
    );
    // Taking the lock would begin a journal's file. A vault with no journal is left for the engine to refuse.
    if (!exists) {
      if (hasVault) return this.replay(settings, 0);
      const unattended = settings && checkWithoutOperator(settings.policy);
      if (unattended) this.findings.push(unattended);
      return;
    }
    const skewMs = await this.attempt(
      'lock',
      () => storage.withLock(async (locked) => locked.now() - systemClock.now()),
      () => 'It can be taken.',
    );
    if (skewMs === undefined) return;
    const verified = await this.attempt(
      'journal',
      () => verifyHome(home, {}, { progress: examiner.progress }),
      ({ length }) => `Its ${counted(length, 'line is', 'lines are')} sound.`,
    );
    if (verified && hasVault !== undefined) await this.replay(settings, skewMs);
  }

  async replay(settings: Settings | undefined, skewMs: number): Promise<void> {
    const policyMode = settings ? 'read' : 'ignore';
    const session = await this.attempt('journal', () =>
      openSession(this.home, this.examiner.actor, policyMode),
    );
    if (!session) return;
    const { engine } = session;
    if (settings)
      await this.attempt('policy', async () =>
        this.findings.push(await checkPolicy(engine, settings.policy)),
      );
    await this.attempt('requests', () =>
      engine.read((state) => {
        this.lanes = Array.from(state.lanes.values(), ({ chain, genesis, route }) => ({
          chain,
          genesis,
          route,
        }));
        this.findings.push(checkClock(state, engine.clock.now(), skewMs), ...checkRequests(engine, state));
      }),
    );
    await session.close();
  }
}

/** Checks a home and its nodes. It signs and sends nothing, and begins no journal. */
export async function examineHome(home: Home, examiner: Examiner): Promise<Finding[]> {
  const examination = new Examination(home, examiner);
  const { findings } = examination;
  const settings = await examination.attempt(
    'settings',
    () => home.settings(),
    () => 'They can be honoured.',
  );
  const probes = await Promise.all(
    FEATURES.map(({ probes }) => settings && examination.attempt('settings', () => probes?.(home))),
  );
  findings.push(...checkVariables(home.env));
  // Before the home is opened, which tightens some of them.
  findings.push(...((await examination.attempt('file_modes', () => checkModes(home))) ?? []));
  const storage = await examination.attempt('storage', () => home.storage(settings?.lockTimeoutMs));
  if (storage) await examination.inspect(storage, settings).finally(() => storage.close());

  const why = findings.some(({ status, check }) => status === 'failed' && check !== 'file_modes')
    ? 'A failure above is in the way.'
    : 'There is no journal yet.';
  const missed = ON_THE_JOURNAL.filter((check) => !findings.some((finding) => finding.check === check));
  return [
    ...findings,
    ...missed.map((check) => skipped(check, why)),
    ...(settings
      ? await checkNodes(
          settings,
          probes.flatMap((each) => each?.(examination.lanes) ?? []),
          examination.lanes,
        )
      : [skipped('node', 'The settings are in the way.')]),
  ];
}
