import { isErrorCode } from '../../../core/error-codes.js';
import { WaybillError } from '../../../core/errors.js';
import { commission, type Errand } from '../../../engine/commands/hand-over.js';
import { waitFor } from '../../../engine/commands/status.js';
import { MAKES } from '../../../tools/annotations.js';
import { waitOptionsOf } from '../../../tools/fields.js';
import { noteReported } from '../../../tools/reported.js';
import { trustOf } from '../../../util/url-policy.js';
import { isTestnet } from '../profiles/profile.js';
import { requestGrant } from '../services/faucet.js';
import { agentKey, KeyName } from './signers.js';
import { defineGnoTool, NODE_ERRORS, RetryKey } from './tool.js';
import { inputOf, WAIT_SECONDS } from './write.js';

const LOOKED_FOR_MS = 2 * 60_000;

const NEXT: Record<string, string> = {
  confirmed: 'The grant is on chain.',
  unknown: 'The grant was never seen on chain. Check the balance with gno_account before asking again.',
};

export const gnoFaucetFund = defineGnoTool({
  name: 'gno_faucet_fund',
  description:
    "Ask the profile's faucet service to fund an agent key, and wait for the grant itself. With no service, return at once with the faucet's page for the user.",
  input: { key: KeyName, idempotency_key: RetryKey },
  profiles: { accepts: isTestnet, gated: true },
  annotations: MAKES,
  errors: [
    ...NODE_ERRORS,
    'agent_identity_unavailable',
    'invalid_key_name',
    'faucet_refused',
    'faucet_rate_limited',
    'policy_denied',
    'idempotency_conflict',
    'nonce_drift',
    'chain_reset',
  ],
  async run(context, profile, input): Promise<object> {
    const { engine, actor } = context;
    const waitOptions = waitOptionsOf(context, WAIT_SECONDS);
    const key = await agentKey(context, profile, input.key);
    const { faucetServiceUrl: url, faucetUrl, chainId, source } = profile;
    const address = key.signer;
    if (url === undefined) {
      const how = faucetUrl ? `open ${faucetUrl} and request funds for` : 'send ugnot to';
      return {
        state: 'manual',
        address,
        faucet_url: faucetUrl,
        next: `This profile has no faucet service. Ask the user to ${how} ${address}, then check with gno_account.`,
      };
    }

    let retryAfter: number | undefined;
    const handover: Errand = {
      until: engine.clock.now() + LOOKED_FOR_MS,
      async perform() {
        const grant = await requestGrant({ url: new URL(url), trust: trustOf(source), address, chainId });
        if (grant.kind === 'refused') retryAfter = grant.retryAfterSeconds;
        return grant.kind === 'granted' ? { kind: 'granted', hash: grant.hash } : grant;
      },
    };
    const asked = inputOf(profile, {
      key,
      operation: { type: 'gno_faucet' },
      idempotencyKey: input.idempotency_key,
    });
    const { request: commissioned, deduplicated } = await commission(engine, actor, asked, handover);
    const request = await waitFor(engine, commissioned, waitOptions);
    noteReported(context, request);
    const { id: request_id, state, failure, sighting } = request;
    if (failure) {
      throw new WaybillError(isErrorCode(failure.code) ? failure.code : 'faucet_refused', {
        message: 'The faucet made no grant.',
        hint: faucetUrl
          ? `Try later, or ask the user to open ${faucetUrl}.`
          : 'Try later, or ask the user to send funds.',
        untrustedServiceText: failure.message,
        retry_after_seconds: retryAfter,
        request_id,
        address,
      });
    }
    return {
      request_id,
      state,
      address,
      tx_hash: sighting ? sighting.hash : request.handover?.answer?.hash,
      amount_ugnot: sighting && Number(sighting.details?.amount),
      deduplicated,
      next:
        NEXT[state] ??
        'NOT FUNDED YET. Repeat this same call to go on waiting: the faucet will not be asked twice.',
    };
  },
});
