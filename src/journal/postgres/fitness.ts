import { REMEDIES, Unfit } from './unfit.js';

const OLDEST_VERSION = 14;

interface Session {
  readonly pid: number;
  query<Row>(query: string): Promise<Row[]>;
}

/** Refuses a server that cannot keep a journal. `commit` is the `synchronous_commit` to use there. */
export async function examineServer(session: Session, isDurable = false) {
  type Server = { version: number; syncs: boolean; isStandby: boolean; commit: string; pid: number };
  const [server] = await session.query<Server>(
    `SELECT current_setting('server_version_num')::int / 10000 AS version, current_setting('fsync')::bool AS syncs,
      pg_is_in_recovery() AS "isStandby", current_setting('synchronous_commit') AS commit, pg_backend_pid() AS pid`,
  );
  // It may be about to be promoted, so this error is transient.
  if (!server || server.isStandby) throw new Error('it is a standby, and not the primary');
  if (server.version < OLDEST_VERSION)
    throw new Unfit(
      `its server is PostgreSQL ${server.version}`,
      `A journal needs PostgreSQL ${OLDEST_VERSION} or later.`,
    );
  if (!server.syncs && !isDurable) {
    throw new Unfit(
      'its server runs with fsync off',
      'Turn fsync on. Only if the service makes commits durable in another way, as Neon does, set WAYBILL_DATABASE_DURABLE=true.',
    );
  }
  return { pid: server.pid, commit: server.commit === 'remote_apply' ? server.commit : 'on' };
}

/** Detects a pooler in transaction mode, which gives our session to the other client, or another session to us. */
export async function assertOwnSession(ours: Session, other: Session): Promise<void> {
  const isOurs = async (session: Session) =>
    (await session.query<{ pid: number }>('SELECT pg_backend_pid() AS pid'))[0]?.pid === ours.pid;
  if ((await isOurs(other)) || !(await isOurs(ours)))
    throw new Unfit('a pooler shares its sessions between clients', REMEDIES.pooler);
}

/** What a process needs in order to pay. Only a repair, a restore or a move needs more. */
const NEEDED = {
  home: ['SELECT', 'UPDATE'],
  lines: ['SELECT', 'INSERT'],
  documents: ['SELECT', 'INSERT', 'UPDATE'],
  acknowledged: ['SELECT', 'UPDATE'],
};

/** Asked before the first write, since a write that fails can only be reported as of unknown outcome. */
export async function assertMayWrite(session: Session): Promise<void> {
  const rows = Object.entries(NEEDED).flatMap(([name, rights]) =>
    rights.map((right) => `('${right}', 'waybill.${name}')`),
  );
  const [role] = await session.query<{ lacks: string | null; isReadOnly: boolean }>(
    `SELECT string_agg(privilege || ' on ' || name, ', ') AS lacks,
      current_setting('transaction_read_only')::bool AS "isReadOnly"
    FROM (VALUES ${rows.join()}) AS needed (privilege, name) WHERE NOT has_table_privilege(name, privilege)`,
  );
  if (role?.lacks) throw new Unfit(`the role lacks ${role.lacks}`, REMEDIES.privilege);
  if (role?.isReadOnly) throw new Unfit('its transactions are read-only', REMEDIES.readOnly);
}
