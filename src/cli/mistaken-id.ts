import { hasCode, WaybillError } from '../core/errors.js';
import { type Engine, hashLink, holdersOf, requestNotFound, type State } from '../engine/index.js';

/** Whoever has the command line may see every request, so the keys of connect tokens are searched too. */
function expectedOf(state: State, text: string): string | undefined {
  const { archive, connectTokens } = state;
  const owners = [undefined, ...connectTokens.keys()];
  const keyed = owners.flatMap((owner) => holdersOf(state, text, owner)[0]?.id ?? []);
  if (keyed.length > 0) return `the idempotency key of request ${keyed.join(', and of ')}`;
  const mined = archive.resolve(hashLink(text.toLowerCase()));
  return mined && `a transaction of request ${mined}`;
}

/** For a command that took `text` as a request's id. A key is not taken instead: it may name several requests. */
export async function explainId(error: unknown, text: unknown, engine: Engine | undefined): Promise<unknown> {
  const isUnknown = hasCode(error, 'request_not_found') && error.message === requestNotFound().message;
  if (!isUnknown || typeof text !== 'string') return error;
  const expected = await engine?.read((state) => expectedOf(state, text));
  return new WaybillError('request_not_found', {
    message: expected
      ? `That is not a request's id, but ${expected}.`
      : 'No request in the journal has that id.',
    hint: expected
      ? "Run the command again with the request's id."
      : "This takes a request's id, not its idempotency key. `waybill requests list` shows both.",
  });
}
