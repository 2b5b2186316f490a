import { givenMasterKey } from '../../../config/given-key.js';
import type { Home } from '../../../config/home.js';
import type { Settings } from '../../../config/settings.js';
import type { Storage } from '../../../core/store.js';
import { counted, scrub } from '../../../core/text.js';
import type { Actor } from '../../../journal/line.js';
import { type Inspection, verifyHome } from '../../../queries/inspection.js';
import type { UsedLane } from '../../../tools/probe.js';
import { systemClock } from '../../../util/timers.js';
import { FEATURES } from '../../product.js';
import { openSession } from '../../session.js';
import { type Check, type Finding, failure, ok, skipped, warning } from './finding.js';
import { checkModes } from './modes.js';
import { checkNodes } from './nodes.js';
import { checkPolicy, checkWithoutOperator } from './policy.js';
import { checkSigners } from './signers.js';
import { checkClock, checkRequests } from './state.js';

const KNOWN_VARIABLES =
  /^WAYBILL_(HOME|DATABASE_URL|DATABASE_DURABLE|MASTER_KEY|MASTER_KEY_FILE|MARKS_DIR|WEBHOOK_SECRET|NTFY_TOKEN|PKCS11_PIN|URL|TOKEN)$/;

const JOURNAL_CHECKS: Check[] = ['master_key', 'lock', 'journal', 'policy', 'clock', 'requests'];

/** An unknown variable is only a warning, since people's own scripts use the prefix too. */
function checkVariables({ env }: Home): Finding[] {
  const hint = 'If it is misspelt, correct it. docs/configuration.md lists the variables.';
  return Object.keys(env)
    .filter((name) => name.startsWith('WAYBILL_') && !KNOWN_VARIABLES.test(name))
    .map((name) => warning('settings', `${scrub(name)} is set, and means nothing to Waybill.`, hint));
}

interface DoctorOptions extends Pick<Inspection, 'progress'> {
  actor: Actor;
}

/** A check that fails stops only those that depend on it. */
class Examination {
  readonly findings: Finding[] = [];
  lanes: UsedLane[] = [];

  constructor(
    readonly home: Home,
    readonly options: DoctorOptions,
  ) {}

  /** Undefined if `work` throws, which is then the check's finding. */
  async attempt<T>(check: Check, work: () => T | Promise<T>, describe?: (value: T) => string) {
    try {
      const value = await work();
      if (describe) this.findings.push(ok(check, describe(value)));
      return value;
    } catch (error) {
      this.findings.push(failure(check, error));
      return undefined;
    }
  }

  async inspect(storage: Storage, settings: Settings | undefined): Promise<void> {
    const { home, options } = this;
    const describeStorage = (has: boolean) =>
      has ? `The journal is in ${storage.name}.` : `The first write will begin a journal in ${storage.name}.`;
    const exists = await this.attempt('storage', () => storage.hasJournal(), describeStorage);
    if (exists === undefined) return;
    const hasVault = await this.attempt(
      'master_key',
      () => home.vault(storage).load(),
      (opened) => {
        if (opened) return 'It opens the vault.';
        return `There is no vault yet. A new one gets ${givenMasterKey(home.env) ? 'the key that is set' : 'a generated key'}.`;
      },
    );
    // Taking the lock would create the journal's file. If only a vault exists, the engine reports that.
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
      () => verifyHome(home, {}, { progress: options.progress }),
      ({ length }) => `Its ${counted(length, 'line is', 'lines are')} sound.`,
    );
    if (verified && hasVault !== undefined) await this.replay(settings, skewMs);
  }

  async replay(settings: Settings | undefined, skewMs: number): Promise<void> {
    const policyMode = settings ? 'read' : 'ignore';
    const session = await this.attempt('journal', () =>
      openSession(this.home, this.options.actor, policyMode),
    );
    if (!session) return;
    const { engine } = session;
    if (settings)
      await this.attempt('policy', async () =>
        this.findings.push(await checkPolicy(engine, settings.policy)),
      );
    await this.attempt('requests', () =>
      engine.read((state) => {
        const lanes = [...state.lanes.values()];
        this.lanes = lanes.map(({ chain, genesis, route }) => ({ chain, genesis, route }));
        this.findings.push(checkClock(state, engine.clock.now(), skewMs), ...checkRequests(engine, state));
      }),
    );
    await this.attempt('signer', async () => this.findings.push(...(await checkSigners(engine))));
    await session.close();
  }
}

/** Checks a home and its nodes. It signs and sends nothing, and begins no journal. */
export async function examineHome(home: Home, options: DoctorOptions): Promise<Finding[]> {
  const examination = new Examination(home, options);
  const { findings } = examination;
  const settings = await examination.attempt(
    'settings',
    () => home.settings(),
    () => 'They can be honoured.',
  );
  const probes = await Promise.all(
    FEATURES.map(({ probes }) => settings && examination.attempt('settings', () => probes?.(home))),
  );
  findings.push(...checkVariables(home));
  // This comes first because opening the home tightens some file permissions.
  findings.push(...((await examination.attempt('file_modes', () => checkModes(home))) ?? []));
  const storage = await examination.attempt('storage', () => home.storage(settings?.lockTimeoutMs));
  if (storage) await examination.inspect(storage, settings).finally(() => storage.close());

  const why = findings.some(({ status, check }) => status === 'failed' && check !== 'file_modes')
    ? 'A failure above is in the way.'
    : 'There is no journal yet.';
  const missed = JOURNAL_CHECKS.filter((check) => !findings.some((finding) => finding.check === check));
  findings.push(...missed.map((check) => skipped(check, why)));
  if (!settings) return [...findings, skipped('node', 'The settings are in the way.')];
  const featureProbes = probes.flatMap((each) => each?.(examination.lanes) ?? []);
  return [...findings, ...(await checkNodes(settings, featureProbes, examination.lanes))];
}
