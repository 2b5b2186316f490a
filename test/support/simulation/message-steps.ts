import assert from 'node:assert/strict';
import { pad, toHex } from 'viem';
import { AUTHORIZATION_FIELDS, fieldsIn } from '../../../src/chains/evm/messages.js';
import { methods as fetchTools } from '../../../src/features/fetch/tools.js';
import { methods as signingTools } from '../../../src/features/signing/tools.js';
import { invoke } from '../../../src/tools/tool.js';
import { EXCUSES } from './agents.js';
import { DOLLAR, DOLLAR_DOMAIN } from './dollar.js';
import { UNIT } from './market.js';
import { POINTS } from './process.js';
import { priceOf, SELLER_FAULTS } from './seller.js';
import {
  BLOWS,
  hideLogs,
  key,
  ms,
  oneOf,
  PAYMENT_STEPS,
  RESTORE_STEPS,
  SETUP,
  scenariosOf,
  server,
  strike,
} from './steps.js';

const TOOLS = { ...fetchTools, ...signingTools };
const SPENDERS = [3000, 3001, 3002];

/** Calls a tool, and holds a retry of what is signed to the same request. */
async function call({ agents, audit, accountId, check }, server, name, input) {
  const signed = audit.signed.get(input.idempotencyKey);
  const run = (context, given) => invoke(TOOLS[name], context, given);
  const { view, error } = await agents.tool(server, undefined, name, { accountId, ...input }, run);
  check(() => {
    if (signed && view) assert.equal(view.requestId, signed, 'At most once: a retry made a new request');
    if (signed && error)
      assert([...EXCUSES, 'frozen'].includes(error.code), `A retry of ${signed} got ${error.code}`);
  });
  // The full view lets later steps try to amend it.
  if (view) void agents.status({ server }, view);
  return view;
}

/** Repeats the call, on the next server, until something is delivered. */
export async function buy(world, { server, key, retries = 0 }) {
  const order = {
    url: `https://shop.invalid/${key}`,
    maxAmount: `${priceOf(key) / UNIT}`,
    asset: DOLLAR,
    idempotencyKey: `order-${key}`,
  };
  const view = await call(world, server, 'payUrl', order);
  if (view?.response?.status === 200)
    world.check(() => assert.equal(view.response.untrustedBody, `goods ${key}`));
  if (view?.delivered || retries === 0) return;
  world.agents.busy++;
  await world.time.sleep(2000);
  world.agents.busy--;
  await buy(world, { server: server + 1, key, retries: retries - 1 });
}

/** A dollar to a payee of the key's own. Its holder submits it at once, or keeps it. */
async function signTypedData(world, { server, key, isPermit, submits }) {
  const { chain, audit, check, time } = world;
  const idempotencyKey = `${isPermit ? 'permit' : 'authorization'}-${key}`;
  const [from, to] = [chain.account.address, chain.recipient(isPermit ? SPENDERS[key % 3] : 2000 + key)];
  const nonce = isPermit ? `${chain.blocks.head.holdings.permits ?? 0}` : pad(toHex(key));

  world.agents.typedData[idempotencyKey] ??= {
    from,
    to,
    value: `${UNIT + BigInt(key)}`,
    nonce,
    validBefore: `${Math.floor(time.trueNow / 1000) + 40}`,
    isPermit,
  };
  const terms = world.agents.typedData[idempotencyKey];
  const [primaryType, fields] = isPermit
    ? ['Permit', fieldsIn('address owner,address spender,uint256 value,uint256 nonce,uint256 deadline')]
    : ['TransferWithAuthorization', AUTHORIZATION_FIELDS];
  const message = { ...terms, validAfter: 0, owner: from, spender: to, deadline: terms.validBefore - 1 };
  const typedData = { domain: DOLLAR_DOMAIN, types: { [primaryType]: fields }, primaryType, message };
  const { signature } = (await call(world, server, 'signTypedData', { typedData, idempotencyKey })) ?? {};
  if (!signature) return;
  check(() => audit.messages.left(idempotencyKey, { ...terms, signature }));
  if (submits) audit.messages.submit(terms);
}

const TEXTS = { signMessage: { message: 'I agree.' }, signIn: { domain: 'shop.invalid', nonce: 'abcd1234' } };

export const MESSAGE_STEPS = {
  buy: [40, { server, key, retries: oneOf(0, 1, 3) }, buy],
  buyAtOnce: [
    6,
    { key },
    (world, { key }) => Promise.all([0, 1, 2].map((server) => buy(world, { server, key }))),
  ],
  buyAmbush: [
    10,
    { server, key, ms, point: oneOf(...POINTS), blow: oneOf(...Object.keys(BLOWS)) },
    (world, step) => {
      strike(world, step);
      return buy(world, { ...step, retries: 3 });
    },
  ],
  sellerFault: [
    16,
    { fault: oneOf(...SELLER_FAULTS), ms: oneOf(2000, 6000) },
    ({ seller }, step) => seller.fault.cast(step.fault, step.ms),
  ],
  submitHeld: [6, {}, ({ audit: { messages } }) => messages.held.forEach(messages.submit)],
  signTypedData: [
    10,
    { server, key, isPermit: oneOf(true, false), submits: oneOf(true, false) },
    signTypedData,
  ],
  signText: [
    2,
    { server, key, tool: oneOf(...Object.keys(TEXTS)) },
    (world, { server, key, tool }) =>
      call(world, server, tool, { ...TEXTS[tool], idempotencyKey: `${tool}-${key}` }),
  ],
};

const { restore, recover, pay, payInOneCall, simulate } = RESTORE_STEPS;
const scenariosWith = (steps) =>
  scenariosOf({ ...SETUP, spenders: oneOf(SPENDERS) }, { ...PAYMENT_STEPS, ...MESSAGE_STEPS, ...steps });

// A lost MPP purchase is known only by its log, so no node hides logs where lines are lost.
export const messageScenarios = scenariosWith({ hideLogs });
export const messageRestoreScenarios = scenariosWith({ restore, recover, pay, payInOneCall, simulate });
