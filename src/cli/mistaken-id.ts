import { hasCode, WaybillError } from '../core/errors.js';
import { type Engine, hashLink, holdersOf, requestNotFound, type State } from '../engine/index.js';

/** Says what `text` really is. The CLI may see every request, so connect tokens' idempotency keys are searched too. */
function identify(state: State, text: string): string | undefined {
  const { archive, connectTokens } = state;
  const owners = [undefined, ...connectTokens.keys()];
  const keyed = owners.flatMap((owner) => holdersOf(state, text, owner)[0]?.id ?? []);
  if (keyed.length > 0) return `the idempotency key of request ${keyed.join(', and of ')}`;
  const mined = archive.resolve(hashLink(text.toLowerCase()));
  return mined && `a transaction of request ${mined}`;
}

/** Explains a request id that was not found. An idempotency key is not accepted instead: it may name several requests. */
export async function explainId(error: unknown, text: unknown, engine: Engine | undefined): Promise<unknown> {
  const isUnknown = hasCode(error, 'request_not_found') && error.message === requestNotFound().message;
  if (!isUnknown || typeof text !== 'string') return error;
  const actual = await engine?.read((state) => identify(state, text));
  return new WaybillError('request_not_found', {
    message: actual ? `That is not a request's id, but ${actual}.` : 'No request in the journal has that id.',
    hint: actual
      ? "Run the command again with the request's id."
      : "This takes a request's id, not its idempotency key. `waybill requests list` shows both.",
  });
}
