import { z } from 'zod';
import { parseSignIn, signInText } from '../../chains/evm/sign-in.js';
import { nodeIn } from '../../chains/evm/view.js';
import { chainIdOf } from '../../config/tokens.js';
import { invalidArgument } from '../../core/errors.js';
import { IdempotencyKey, Memo, WaitSeconds } from '../../core/fields.js';
import { LIMITS } from '../../core/limits.js';
import { messageIn } from '../../core/message.js';
import { counted, scrub } from '../../core/text.js';
import {
  type AskedMessage,
  accountOf,
  addressOn,
  assertNotFrozen,
  signedMessageOf,
} from '../../engine/index.js';
import { isSigned } from '../../machines/context.js';
import { briefOf } from '../../queries/brief-view.js';
import { viewOf } from '../../queries/transaction-view.js';
import { WRITES_ONCE } from '../../tools/annotations.js';
import { choosePlace } from '../../tools/implied.js';
import { BY_REPEATING, MESSAGE_ERRORS, signOnceApproved, throwWorded } from '../../tools/messages.js';
import { type Context, defineTool, type Tool, waitOptionsOf } from '../../tools/tool.js';
import type { Toolset } from '../../tools/toolset.js';
import { AccountArgument, ChainArgument } from '../../tools/wallet-kind.js';
import { draftTypedData, kindOfTypedData } from './draft-typed-data.js';
import { assertReadable } from './readable.js';
import { normaliseTypedData, printTypedData } from './typed-data.js';

const Text = z.string().max(LIMITS.signedMessageChars);
const Field = z.string().max(2048).optional();

const Common = z.strictObject({
  idempotencyKey: IdempotencyKey.describe('Names this signature. The same key returns the same one.'),
  accountId: AccountArgument,
  chain: ChainArgument,
  memo: Memo.optional().describe('For the operator.'),
  waitSeconds: WaitSeconds.describe("To wait for the operator's approval."),
});

const SHARED = { annotations: WRITES_ONCE, connectTokens: 'writing', namespace: 'eip155' } as const;

/** `chainId` is the chain that the message itself names, if any. */
async function placeOf(context: Context, input: z.infer<typeof Common>, chainId?: string) {
  const named = chainId === undefined ? undefined : `eip155:${chainId}`;
  if (named && input.chain && named !== input.chain)
    throw invalidArgument(`The message is for ${scrub(named)}, and chain is ${input.chain}.`);
  const place = await choosePlace(context, { ...input, chain: named ?? input.chain });
  const { info } = context.engine.driver(place.chain);
  if (info.family !== 'evm') throw invalidArgument('Messages are signed on EVM chains only.');
  const address = await context.engine.read((state) => addressOn(accountOf(state, place.accountId), info));
  return { place, address };
}

async function signAndReport(
  context: Context,
  { idempotencyKey, memo, waitSeconds }: z.infer<typeof Common>,
  asked: Pick<AskedMessage, 'accountId' | 'chain' | 'operation'>,
  draftOn: Parameters<typeof signOnceApproved>[2],
) {
  const { engine } = context;
  const request = await signOnceApproved(
    context,
    { ...asked, idempotencyKey, memo },
    draftOn,
    waitOptionsOf(context, waitSeconds),
  ).catch(throwWorded(BY_REPEATING));
  // A frozen home refuses a retry too: if the first reply was lost, the caller does not have the signature yet.
  if (request.state === 'signed') await engine.read(assertNotFrozen);
  const view = await viewOf(engine, request, BY_REPEATING);
  const { requestId, state, final, chain, waiting, next } = briefOf(view);
  const { summary, warnings } = view.preflight;
  const isDone = isSigned(request);
  return {
    requestId,
    state,
    final,
    chain,
    address: request.intent.lane.signer,
    summary,
    warnings: warnings.length > 0 ? warnings : undefined,
    /** For a sign-in, whose verifier needs the text too. */
    message: isDone && asked.operation.type === 'sign_in' ? messageIn(request.intent).text : undefined,
    signature: isDone ? signedMessageOf(engine, request).signature : undefined,
    policy: isDone ? undefined : view.policy.reason,
    waiting,
    next,
  };
}

const signIn = defineTool({
  ...SHARED,
  name: 'sign_in',
  description:
    'Sign in to a site with an EIP-4361 message. Give the whole message that the site made, or its domain and nonce. A domain that policy does not list waits for the operator.',
  input: z
    .strictObject({
      message: Text.optional().describe('The whole text, in place of the fields.'),
      domain: Field.describe('Such as example.com.'),
      nonce: Field.describe('From the site: 8 or more letters and digits.'),
      uri: Field.describe('Default: the domain over HTTPS.'),
      statement: Field,
      issuedAt: Field.describe('An ISO time. Default: now.'),
      expirationTime: Field,
    })
    .extend(Common.shape),
  errors: MESSAGE_ERRORS,
  async run(context, input) {
    const {
      message,
      domain = '',
      nonce = '',
      uri = `https://${domain}`,
      statement,
      issuedAt,
      expirationTime,
    } = input;
    if (
      message !== undefined &&
      [input.domain, input.nonce, input.uri, statement, issuedAt, expirationTime].some(Boolean)
    )
      throw invalidArgument('Give either message or its fields.');
    const { place, address } = await placeOf(context, input, parseSignIn(message ?? '')?.chainId);
    const fields = {
      domain,
      address,
      statement,
      uri,
      chainId: `${chainIdOf(place.chain)}`,
      nonce,
      expirationTime,
    };
    const textAt = (time: string) => message ?? signInText({ ...fields, issuedAt: issuedAt ?? time });
    const text = textAt(new Date(context.engine.clock.now()).toISOString());
    const parsed = parseSignIn(text);
    if (!parsed || statement?.includes('\n'))
      throw invalidArgument(
        'That is not an EIP-4361 message.',
        'Check the domain, the nonce of 8 or more letters and digits, the ISO times, and that the statement is one line.',
      );
    if (parsed.address.toLowerCase() !== address.toLowerCase())
      throw invalidArgument(`The message is for ${parsed.address}, and this account is ${address}.`);
    // A retry comes at another time, so the operation leaves out a time that the caller did not give.
    const operation = {
      type: 'sign_in',
      domain: parsed.domain,
      text: textAt(''),
      ...(parsed.namesOtherSites && { namesOtherSites: 'yes' }),
    };
    return signAndReport(context, input, { ...place, operation }, async (_view, { earlier }) => ({
      message: earlier ? messageIn(earlier.intent) : { text },
      summary: `Sign in to ${parsed.domain} as ${address}.`,
    }));
  },
});

const signMessage = defineTool({
  ...SHARED,
  name: 'sign_message',
  description: 'Sign readable text, as EIP-191 does. It refuses hashes, and text that imitates a sign-in.',
  input: z.strictObject({ message: Text }).extend(Common.shape),
  errors: [...MESSAGE_ERRORS, 'message_refused'],
  async run(context, input) {
    const { message: text } = input;
    assertReadable(text);
    const { place, address } = await placeOf(context, input);
    const summary = `Sign a text of ${counted(text.length, 'character')} as ${address}.`;
    return signAndReport(
      context,
      input,
      { ...place, operation: { type: 'sign_message', text } },
      async () => ({
        message: { text },
        summary,
      }),
    );
  },
});

const signTypedData = defineTool({
  ...SHARED,
  name: 'sign_typed_data',
  description:
    'Sign EIP-712 typed data. An EIP-2612 or Permit2 permit counts as an allowance, and an EIP-3009 or Permit2 transfer as a payment. Any other type waits for the operator.',
  input: z
    .strictObject({
      typedData: z
        .record(z.string(), z.unknown(), 'is not a JSON object')
        .describe('A JSON object with domain, types, primaryType and message. Large numbers as strings.'),
    })
    .extend(Common.shape),
  errors: [
    ...MESSAGE_ERRORS,
    'domain_mismatch',
    'invalid_address',
    'unsupported_asset',
    'reserved_recipient',
    'insufficient_funds',
  ],
  async run(context, input) {
    const { typedData, unhashed } = normaliseTypedData(input.typedData);
    const { place } = await placeOf(context, input, typedData.domain.chainId?.toString());
    const operation = { type: kindOfTypedData(typedData), typedData: printTypedData(typedData) };
    const result = await signAndReport(context, input, { ...place, operation }, (view, drafting) =>
      draftTypedData(nodeIn(view), drafting, typedData),
    );
    return { ...result, unhashedFields: unhashed.length > 0 ? unhashed.slice(0, 20) : undefined };
  },
});

export const methods = { signIn, signMessage, signTypedData };

export const signingToolset: Toolset = {
  tools: Object.values<Tool>(methods),
  guide: () => [
    'A signature is a credential, and may move funds. Give it only to the site or contract that it was made for.',
  ],
};
