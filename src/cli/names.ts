import { validate as isUuid } from 'uuid';
import { hasCode, invalidArgument, WaybillError } from '../core/errors.js';
import { accountIdOf, accountNotFound, hashLink, holdersOf, Scan, type State } from '../engine/index.js';
import { isAddress } from '../queries/audit/filter.js';
import type { Cli } from '../tools/commands/cli.js';
import type { Command } from '../tools/commands/command.js';

// Anything shorter is more likely an invoice number.
const SHORTEST_PREFIX = 4;
const MATCHES_SHOWN = 5;

/** `ids` are those of the requests that begin with what was typed, or the first few of them. */
type Lookup<T> = (state: State, ids: Iterable<string>) => T;

function* idsIn({ open, archive }: State, prefix: string): Generator<string> {
  for (const id of open.keys()) if (id.startsWith(prefix)) yield id;
  for (const { id } of archive.beginningWith(prefix)) yield id;
}

async function inHome<T>({ app, home, actor }: Cli, prefix: string, look: Lookup<T>): Promise<T> {
  const session = await app.openSession(home, actor, 'ignore');
  return session.engine.read((state) => look(state, idsIn(state, prefix))).finally(session.close);
}

/** For a command that needs no key, and so cannot use the index. */
function inJournal<T>(cli: Cli, file: string | undefined, prefix: string, look: Lookup<T>): Promise<T> {
  return cli.readJournal({ file, quiet: true }, async (source) => {
    const [scan, ids] = [new Scan(source), [] as string[]];
    for await (const { id } of scan.requests())
      if (id.startsWith(prefix) && ids.length < MATCHES_SHOWN) ids.push(id);
    return look(scan.state, ids);
  });
}

/** Says what `text` really is. An idempotency key is not accepted instead, since it may name several requests. */
function notAnId(state: State, text: string): WaybillError | undefined {
  const owners = [undefined, ...state.connectTokens.keys()];
  const keyed = owners.flatMap((owner) => holdersOf(state, text, owner)[0]?.id ?? []);
  const mined = state.archive.resolve(hashLink(text.toLowerCase()));
  if (keyed.length === 0 && !mined) return undefined;
  const actual = mined
    ? `a transaction of request ${mined}`
    : `the idempotency key of request ${keyed.join(', and of ')}`;
  return new WaybillError('request_not_found', {
    message: `That is not a request's id, but ${actual}.`,
    hint: "Run the command again with the request's id.",
  });
}

function requestIdOf(state: State, ids: Iterable<string>, text: string): string {
  const mistaken = state.request(text.toLowerCase()) ? undefined : notAnId(state, text);
  if (mistaken) throw mistaken;
  const found: string[] = [];
  for (const id of text.length < SHORTEST_PREFIX ? [] : ids) if (found.push(id) === MATCHES_SHOWN) break;
  if (found.length > 1)
    throw invalidArgument(
      "Several requests' ids begin so.",
      `Give more of it. Among them are ${found.join(', ')}.`,
    );
  if (found[0]) return found[0];
  throw new WaybillError('request_not_found', {
    message: 'No request in the journal has that id.',
    hint: `This takes a request's id, or at least its first ${SHORTEST_PREFIX} characters, and not its idempotency key. \`waybill requests list\` shows both.`,
  });
}

const textIn = (value: unknown) => (typeof value === 'string' ? value : undefined);

/** Runs a command with whole ids in place of an account's label or address, and of the start of a request's id. */
export async function runWithIds(cli: Cli, command: Command, given: Record<string, unknown>) {
  const input = { ...given };
  const isOffline = 'file' in command.input.shape;
  const lookUp = (look: Lookup<string>, prefix = '') =>
    isOffline ? inJournal(cli, textIn(input.file), prefix, look) : inHome(cli, prefix, look);

  for (const field of ['account', 'accountId']) {
    const name = textIn(input[field]);

    if (name === undefined || isUuid(name) || (isOffline && isAddress(name))) continue;
    input[field] = await lookUp(({ accounts }) => {
      const accountId = accountIdOf([...accounts.values()], name);
      if (accountId === undefined) throw accountNotFound();
      return accountId;
    });
  }

  const text = textIn(input.requestId);
  if (text === undefined) return command.run(cli, input);
  const wholeId = () => lookUp((state, ids) => requestIdOf(state, ids, text), text.toLowerCase());
  if (!isUuid(text)) input.requestId = await wholeId();
  return command.run(cli, input).catch(async (error: unknown) => {
    // An idempotency key may look like an id. If this one is such a key, that is the more useful error.
    if (hasCode(error, 'request_not_found') && !isOffline) await wholeId();
    throw error;
  });
}
