import type { Place } from '../access/connect-token.js';
import { type Account, signerOn } from '../core/account.js';
import { invalidArgument, WaybillError } from '../core/errors.js';
import { SHOW_LIMITS } from '../core/next-step.js';
import { accountOf, addressOn, holdersOf, type State } from '../engine/index.js';
import { isChainOn } from '../policy/policy.js';
import { wallets } from '../queries/accounts-view.js';
import type { Context } from './tool.js';

type Noun = 'account' | 'chain';

/** The error for a home that has several, where the caller named none. */
type Several = (noun: Noun, choices: string[]) => WaybillError;

const nameOne =
  ({ actor }: Context): Several =>
  (noun, choices) => {
    const argument = actor.kind === 'cli' ? `--${noun}` : { account: 'accountId', chain: 'chain' }[noun];
    const hint = `Choose from: ${choices.slice(0, 20).join(', ')}.`;
    return invalidArgument(`There are several ${noun}s, so ${argument} is needed.`, hint);
  };

/** For a tool that has no argument for it. */
const bindOne: Several = (noun, choices) =>
  new WaybillError('binding_required', {
    message: `This home has ${choices.length} ${noun}s, and nothing says which to use.`,
    hint: `Ask the operator for a connect token made with \`waybill token create NAME --${noun} …\`.`,
  });

/** The connect token's chain, or else the only one that wallets can pay on. */
function soleChain({ engine, token }: Context, { policy }: State, several: Several): string {
  if (token?.chain !== undefined) return engine.driver(token.chain).info.id;
  const configured = [...engine.drivers.values()].flatMap(({ info }) => (info.boundKeysOnly ? [] : info.id));
  const on = configured.filter((chain) => isChainOn(policy, chain));
  if (on.length > 1) throw several('chain', on);
  if (on[0]) return on[0];
  throw new WaybillError('unsupported_chain', {
    message: 'No chain is on.',
    hint: 'The operator adds one in config.toml, or runs `waybill init`.',
  });
}

function soleAccount({ token }: Context, usable: Account[], several: Several): string {
  const ids = token?.accountId ? [token.accountId] : usable.map(({ accountId }) => accountId);
  if (ids.length > 1) throw several('account', ids);
  if (ids[0]) return ids[0];
  throw new WaybillError('account_not_found', {
    message: 'This home has no account for that.',
    hint: 'The operator makes one with `waybill account create`.',
  });
}

function placeIn(context: Context, state: State, given: Place, several: Several): Required<Place> {
  const bound = state.accounts.get(given.accountId ?? '')?.binding?.chain;
  const chain = given.chain ?? bound ?? soleChain(context, state, several);
  if (given.accountId !== undefined) return { accountId: given.accountId, chain };
  const { info } = context.engine.driver(chain);
  const usable = [...state.accounts.values()].filter((each) => signerOn(each, info) !== undefined);
  return { accountId: soleAccount(context, usable, several), chain };
}

/** Fills in an account or a chain that the caller left out. */
export async function choosePlace(
  context: Context,
  { accountId, chain, idempotencyKey }: Place & { idempotencyKey?: string },
): Promise<Required<Place>> {
  if (accountId !== undefined && chain !== undefined) return { accountId, chain };
  return context.engine.read((state) => {
    // A retry must find its request, although the home has gained an account or a chain since.
    const [earlier] =
      idempotencyKey === undefined ? [] : holdersOf(state, idempotencyKey, context.token?.name);
    const { intent } =
      earlier?.uses === 'account' && state.accounts.has(earlier.intent.accountId) ? earlier : {};
    const given = { accountId: accountId ?? intent?.accountId, chain: chain ?? intent?.chain };
    return placeIn(context, state, given, nameOne(context));
  });
}

/** The account that the caller named, or else the only wallet. */
export const chooseAccount = (context: Context, accountId: string | undefined): Promise<Account> =>
  context.engine.read((state) =>
    accountOf(state, accountId ?? soleAccount(context, wallets(state), nameOne(context))),
  );

export const chooseChain = async (context: Context, chain: string | undefined): Promise<string> =>
  chain ?? context.engine.read((state) => soleChain(context, state, nameOne(context)));

export async function assertChainOn({ engine }: Context, chain: string): Promise<void> {
  if (await engine.read((state) => isChainOn(state.policy, chain))) return;
  throw new WaybillError('unsupported_chain', {
    message: `${chain} has no policy while other chains do, so it is off.`,
    hint: [SHOW_LIMITS],
  });
}

export const chainFor = (context: Context): Promise<string> =>
  context.engine.read((state) => soleChain(context, state, bindOne));

/** The connect token's account and chain, or the only ones there are. */
export const accountAndChain = (context: Context) =>
  context.engine.read((state) => {
    const { accountId, chain } = placeIn(context, state, {}, bindOne);
    const account = accountOf(state, accountId);
    return { account, accountId, address: addressOn(account, context.engine.driver(chain).info), chain };
  });
