import { isUtf8 } from 'node:buffer';
import { existsSync, lstatSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { invalidConfig } from '../../config/invalid.js';
import { WaybillError } from '../../core/errors.js';
import { isRecord } from '../../core/json.js';
import { makePrivateFolder } from '../../util/files.js';
import type { Client } from './clients.js';
import { type Change, FORMATS, type Table } from './formats.js';

const BOM = '\ufeff';
const REMOTE_KEYS = ['url', 'httpUrl'];

/** Parsers differ in the prototypes that they give. */
const isSame = (one: unknown, other: unknown) =>
  isDeepStrictEqual(structuredClone(one), structuredClone(other));

/** The fewest changes that put all of `ours` into `theirs`, so that what else is there stays. */
function changesFor(theirs: unknown, ours: unknown, path: string[] = []): Change[] {
  if (!isRecord(theirs) || !isRecord(ours)) return isSame(theirs, ours) ? [] : [[path, ours]];
  return Object.entries(ours).flatMap(([key, value]) => changesFor(theirs[key], value, [...path, key]));
}

function merged(theirs: unknown, ours: Table): Table {
  const base = isRecord(theirs) ? theirs : {};
  const own = Object.entries(ours).map(([key, value]) => [
    key,
    isRecord(value) ? merged(base[key], value) : value,
  ]);
  return { ...base, ...Object.fromEntries(own) };
}

interface Registration {
  file: string;
  name: string;
  entry: object;
  force: boolean;
}

/** Puts a server into a client's file. The file is replaced atomically, and only if the new text parses as intended. */
export function register(client: Client, { file, name, entry, force }: Registration) {
  const hint = 'Nothing was changed. Correct it, or leave out --write and paste the entry in.';
  const unusable = (why: string) => invalidConfig(`${file} ${why}.`, hint);
  const format = FORMATS[client.format];
  const exists = existsSync(file);
  // The write would put a plain file in the link's place.
  if (!exists && lstatSync(file, { throwIfNoEntry: false })) throw unusable('is a link to a missing file');
  const bytes = exists ? readFileSync(file) : Buffer.alloc(0);
  if (!isUtf8(bytes)) throw unusable('is not UTF-8 text');
  const bom = bytes.toString().startsWith(BOM) ? BOM : '';
  const text = bytes.toString().slice(bom.length);

  const before = format.read(text);
  if ('faultyLine' in before)
    throw unusable(`is not valid ${client.format.toUpperCase()} at line ${before.faultyLine}`);
  for (const syntax of client.rejects ?? []) {
    const strict = syntax === 'a byte-order mark' && bom ? { faultyLine: 1 } : format.read(text, syntax);
    if ('faultyLine' in strict)
      throw unusable(`has ${syntax} at line ${strict.faultyLine}, which the client cannot read`);
  }
  const outer = isRecord(before.value) ? (before.value[client.table] ?? {}) : undefined;
  if (!isRecord(outer)) throw unusable(`has no table of servers where "${client.table}" belongs`);

  const inner = client.innerTable && outer[client.innerTable];
  const [path, servers] = isRecord(inner)
    ? [[client.table, `${client.innerTable}`], inner]
    : [[client.table], outer];

  const ours = path.reduceRight<Table>((value, key) => ({ [key]: value }), { [name]: entry });
  const changes = changesFor(before.value, ours);
  if (changes.length === 0) return 'unchanged';
  const present = Object.hasOwn(servers, name) ? servers[name] : undefined;
  const isRemote = isRecord(present) && REMOTE_KEYS.some((key) => key in present);
  // It may be a relay with a connect token's limits, or serve another home, whose idempotency keys this one lacks.
  if (present !== undefined && (!force || isRemote)) {
    throw new WaybillError('file_exists', {
      message: `${file} already has a server named ${name}, which differs in ${changes.map(([keys]) => keys.slice(path.length + 1).join('.') || 'kind').join(', ')}.`,
      hint: isRemote
        ? 'It connects to a URL. Remove it, or pass --name to add another beside it.'
        : 'Pass --force to change those and keep the rest of it, or --name to add another beside it.',
    });
  }

  const wanted = merged(before.value, ours);
  const edited = text.trim() === '' ? format.print(ours) : format.edit(text, changes, wanted);
  if (!isSame(format.read(edited), { value: wanted }))
    throw unusable('cannot be edited without changing more');
  makePrivateFolder(dirname(file));
  writeFileAtomic.sync(file, bom + edited, { mode: exists ? statSync(file).mode : 0o600 });
  return present === undefined ? 'added' : 'updated';
}
