import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import lock from '../../package-lock.json' with { type: 'json' };
import { VERSION } from '../../src/core/version.js';
import { tempFolder } from '../support/folders.js';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
const NODE_TYPES = lock.packages['node_modules/@types/node'].version;

// Under `npm run`, PATH leads to this project's build tools, which would hide their absence from the package.
const PATH = process.env.PATH.split(':')
  .filter((folder) => !folder.endsWith('node_modules/.bin'))
  .join(':');

async function run(cwd, command, args, env = {}) {
  const options = { cwd, env: { ...process.env, PATH, ...env } };
  const { stdout } = await promisify(execFile)(command, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** The working tree as a fresh clone would have it. Packing in place would rebuild the dist that tests run. */
async function freshCopy() {
  const copy = tempFolder();
  const files = await run(PROJECT, 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0').filter((name) => name && existsSync(join(PROJECT, name))))
    cpSync(join(PROJECT, file), join(copy, file));
  return copy;
}

const SOURCES = {
  async 'npm pack'(copy) {
    symlinkSync(join(PROJECT, 'node_modules'), join(copy, 'node_modules'));
    await run(copy, 'npm', ['pack']);
    return join(copy, `waybill-${VERSION}.tgz`);
  },
  async 'a local git URL'(copy) {
    await run(copy, 'git', ['init']);
    await run(copy, 'git', ['add', '.']);
    const author = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgsign=false'];
    await run(copy, 'git', [...author.flatMap((setting) => ['-c', setting]), 'commit', '-m', 'Copy']);
    return `git+${pathToFileURL(copy)}`;
  },
};

test.each(Object.keys(SOURCES))(
  'installed from %s, it runs the demo and the sandbox, and serves a typed library',
  async (name) => {
    const source = await SOURCES[name](await freshCopy());
    const [consumer, scratch] = [tempFolder(), tempFolder()];
    writeFileSync(join(consumer, 'package.json'), '{ "private": true, "type": "module" }');
    // npm keeps the locked versions of what the package needs and drops the rest, so what a registry has
    // published since cannot change the result, and `npm ci` has already downloaded them.
    cpSync(join(PROJECT, 'package-lock.json'), join(consumer, 'package-lock.json'));
    await run(consumer, 'npm', ['install', '--prefer-offline', source, `@types/node@${NODE_TYPES}`]);
    const bin = join(consumer, 'node_modules', '.bin', 'waybill');
    const isolated = { HOME: scratch, TMPDIR: scratch };

    expect(await run(consumer, bin, ['--version'])).toBe(`${VERSION}\n`);
    const demo = JSON.parse(await run(consumer, bin, ['demo', '--json'], isolated));
    expect(demo).toMatchObject({ payments: 1, sameRequest: true, replay: { state: 'confirmed' } });
    expect(readdirSync(scratch)).toEqual([]);

    expect(existsSync(join(consumer, 'node_modules', 'solc'))).toBe(false);
    const dev = spawn(bin, ['dev', '--json'], {
      env: { PATH, ...isolated },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const said = text(dev.stderr);
    const closed = once(dev, 'close');
    onTestFinished(async () => {
      dev.kill('SIGINT');
      await closed;
    });
    const [printed] = await Promise.race([
      once(dev.stdout, 'data'),
      said.then((words) => Promise.reject(new Error(`dev ended: ${words}`))),
    ]);
    const { env } = JSON.parse(printed).mcpServers.waybill;
    expect(await run(consumer, bin, ['balance', '--asset', 'PLAY'], { ...isolated, ...env })).toBe(
      '10000 PLAY\n',
    );

    cpSync(new URL('consumer.ts', import.meta.url), join(consumer, 'consumer.ts'));
    const tsc = join(PROJECT, 'node_modules', '.bin', 'tsc');
    await run(consumer, tsc, [
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2023',
      '--types',
      'node',
      'consumer.ts',
    ]);
    expect(await run(consumer, process.execPath, ['consumer.js'], isolated)).toBe(
      'primary unsupported_chain\n',
    );
  },
);

test("the README's global install from a git URL builds it, and leaves no build tool behind", async () => {
  const [url, prefix] = [await SOURCES['a local git URL'](await freshCopy()), tempFolder()];
  const [, flags] = /^npm install (.*) git\+\S+/m.exec(readFileSync(join(PROJECT, 'README.md'), 'utf8'));

  await run(prefix, 'npm', ['install', ...flags.split(' '), '--prefer-offline', '--prefix', prefix, url]);

  expect(await run(prefix, join(prefix, 'bin', 'waybill'), ['init', '--help'])).toContain('--per-day');
  expect(readdirSync(join(prefix, 'lib', 'node_modules'))).toEqual(['waybill']);
  expect(existsSync(join(prefix, 'lib/node_modules/waybill/node_modules/rolldown'))).toBe(false);
});
