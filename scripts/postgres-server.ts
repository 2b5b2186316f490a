import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import pg from 'pg';

const DEBIAN = '/usr/lib/postgresql';

function programs(): string {
  const { POSTGRES_BIN, PATH = '' } = process.env;
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = POSTGRES_BIN
    ? [POSTGRES_BIN]
    : [...PATH.split(delimiter), ...versions.map((version) => join(DEBIAN, version, 'bin'))];
  const found = folders.find((folder) => existsSync(join(folder, 'initdb')));
  if (!found)
    throw new Error("PostgreSQL's server was not found. Install it, or set POSTGRES_BIN to its folder.");
  // The path may hold links to only some of the programs.
  return dirname(realpathSync(join(found, 'initdb')));
}

/** PostgreSQL refuses to run as root. */
function unprivileged(): { uid: number; gid: number } | undefined {
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  return process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function sql(url: string, text: string): Promise<pg.QueryResultRow[]> {
  const client = new pg.Client(url);
  await client.connect();
  const results = await client.query(text).finally(() => client.end());
  return [results].flat().at(-1)?.rows ?? [];
}

/** Runs one of PostgreSQL's programs in a server's folder, as its user. */
type Run = (program: string, ...args: string[]) => void;

/** `fill` makes the folder `data`. */
async function startServer(password: string, fill: (run: Run) => void) {
  const [bin, user, port] = [programs(), unprivileged(), await freePort()];
  const folder = mkdtempSync(join(tmpdir(), 'waybill-postgres-'));
  /** Gives the server a file that it alone can read. */
  function give(name: string, content: string | Uint8Array): string {
    const path = join(folder, name);
    writeFileSync(path, content, { mode: 0o600 });
    if (user) chownSync(path, user.uid, user.gid);
    return path;
  }
  if (user) chownSync(folder, user.uid, user.gid);
  give('password', password);
  const options = { ...user, cwd: folder, env: { LC_ALL: 'C' } };
  fill((program, ...args) => execFileSync(join(bin, program), args, options));

  let server: ChildProcess | undefined;
  async function start(settings: readonly string[]): Promise<void> {
    const place = ['-D', 'data', '-h', '127.0.0.1', '-p', `${port}`, '-k', ''];
    const args = [...place, ...settings.flatMap((each) => ['-c', each])];
    const child = spawn(join(bin, 'postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    server = child;
    let log = '';
    await new Promise((resolve, reject) => {
      child.once('exit', () => reject(new Error(`PostgreSQL did not start: ${log}`)));
      child.stderr.on('data', (chunk) => {
        log = `${log}${chunk}`.slice(-4096);
        if (/ready to accept (read-only )?connections/.test(log)) resolve(undefined);
      });
    });
  }
  /** SIGINT shuts it down in order. SIGQUIT makes no checkpoint, so the next start recovers as after a crash. */
  async function end(signal: 'SIGINT' | 'SIGQUIT'): Promise<void> {
    if (server?.kill(signal)) await once(server, 'exit');
  }
  await start([]);

  const urlOf = (database: string) => `postgresql://waybill:${password}@127.0.0.1:${port}/${database}`;
  let databases = 0;
  return {
    bin,
    port,
    password,
    urlOf,
    give,
    async newDatabase(): Promise<string> {
      const name = `journal_${++databases}`;
      await sql(urlOf('postgres'), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    restart: (...settings: string[]) => end('SIGINT').then(() => start(settings)),
    crash: () => end('SIGQUIT'),
    crashAndRecover: () => end('SIGQUIT').then(() => start([])),
    async stop(): Promise<void> {
      await end('SIGQUIT');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** A real server for tests and benchmarks, on a free loopback port, with its syncs on. */
export function startPostgres() {
  return startServer(randomBytes(12).toString('hex'), (run) =>
    run('initdb', ...'-D data -U waybill -A scram-sha-256 --pwfile password -E UTF8 -N'.split(' ')),
  );
}

/** A copy of the server at `url`, which then streams from it. */
export function startStandby(url: string) {
  return startServer(new URL(url).password, (run) =>
    run('pg_basebackup', '-d', url, ...'-D data -R -c fast -N --no-manifest'.split(' ')),
  );
}
