import * as z from 'zod';
import { WaybillError } from '../../../core/errors.js';
import { READS_WORLD, WRITES } from '../../../tools/annotations.js';
import { gnoOf } from '../context.js';
import { envelope } from './envelope.js';
import { lines } from './pages.js';
import { agentKey } from './signers.js';
import { defineGnoTool, IdempotencyKeyArgument, KeyName, NODE_ERRORS } from './tool.js';
import { presentWrite, write } from './write.js';
import { CODE_ERRORS, sendFields } from './writes.js';

export const CLA_REALM = 'gno.land/r/sys/cla';

const ASK_FIRST =
  'Show the user the agreement, and call gno_cla_sign with this hash only if they agree to it.';

export const gnoClaInfo = defineGnoTool({
  name: 'gno_cla_info',
  description:
    'Say whether the chain wants its contributor agreement signed before a deploy, and give its hash and link.',
  input: {},
  annotations: READS_WORLD,
  connectTokens: 'all',
  errors: [...NODE_ERRORS, 'cla_hash_not_found', 'query_failed'],
  async run(context, profile) {
    const { error, data } = await gnoOf(context).query(profile, (client) =>
      client.query('vm/qrender', `${CLA_REALM}:`),
    );
    if (error && !/InvalidPkgPath/.test(error.type)) {
      throw new WaybillError('query_failed', {
        message: `${CLA_REALM} could not be rendered.`,
        hint: 'Try gno_render on it for the cause.',
      });
    }
    // A chain with no such realm asks for no agreement.
    const page = data.toString();
    if (error || /enforcement is currently disabled/i.test(page)) return { enabled: false };
    const hash = /Required Hash[^`\n]{0,32}`([0-9a-f]{1,128})`/i.exec(page)?.[1];
    if (!hash)
      throw new WaybillError('cla_hash_not_found', {
        message: `${CLA_REALM} shows no hash.`,
        hint: 'Read it with gno_render.',
        realm: CLA_REALM,
      });
    const url = /\]\((https?:\/\/[^\s)]{1,512})\)/.exec(page)?.[1];
    return { enabled: true, hash, cla_url: url, action_required: ASK_FIRST, untrusted_fields: ['cla_url'] };
  },
  present: ({ enabled, hash, cla_url }) => ({
    text: enabled
      ? lines(
          `A contributor agreement must be signed before deploying. Hash: ${hash}`,
          cla_url && envelope('cla_url', CLA_REALM, cla_url),
          ASK_FIRST,
        )
      : 'No contributor agreement is needed on this chain.',
    structured: true,
  }),
});

export const gnoClaSign = defineGnoTool({
  name: 'gno_cla_sign',
  description:
    "Sign the chain's contributor agreement with an agent key. Call it only after the user has seen gno_cla_info and agreed.",
  input: {
    hash: z
      .string()
      .regex(/^[0-9a-fA-F]{0,128}$/, 'is not hex')
      .describe('From gno_cla_info.'),
    key: KeyName,
    idempotency_key: IdempotencyKeyArgument,
  },
  annotations: WRITES,
  connectTokens: 'writing',
  errors: [...CODE_ERRORS, 'hash_required'],
  async run(context, profile, { hash, key: name, idempotency_key: idempotencyKey }) {
    if (hash === '')
      throw new WaybillError('hash_required', {
        message: 'hash is empty.',
        hint: 'Take it from gno_cla_info.',
      });
    const args = JSON.stringify([hash]);
    const operation = { type: 'gno_call', to: CLA_REALM, func: 'Sign', args, ...sendFields('') };
    const key = await agentKey(context, profile, name);
    const { written } = await write(context, profile, { key, operation, idempotencyKey });
    return { ...written, hash_signed: hash };
  },
  present: (result) => presentWrite(result),
});
