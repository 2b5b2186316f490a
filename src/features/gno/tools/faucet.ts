import { WaybillError } from '../../../core/errors.js';
import { type Handover, handOver, waitFor } from '../../../engine/index.js';
import { MAKES } from '../../../tools/annotations.js';
import { noteReported } from '../../../tools/reported.js';
import { waitOptionsOf } from '../../../tools/tool.js';
import { trustOf } from '../../../util/url-policy.js';
import { isKnownCode } from '../errors.js';
import { isTestnet } from '../profiles/profile.js';
import { requestGrant } from '../services/faucet.js';
import { agentKey } from './signers.js';
import {
  defineGnoTool,
  IdempotencyKeyArgument,
  KEY_ERRORS,
  KeyName,
  LANE_ERRORS,
  REQUEST_ERRORS,
} from './tool.js';
import { inputOf, WAIT_SECONDS } from './write.js';

const WATCH_GRANT_MS = 2 * 60_000;

const NEXT: Record<string, string> = {
  confirmed: 'The grant is on chain.',
  unknown: 'The grant was never seen on chain. Check the balance with gno_account before asking again.',
};

export const gnoFaucetFund = defineGnoTool({
  name: 'gno_faucet_fund',
  description:
    "Ask the profile's faucet service to fund an agent key, and wait for the grant itself. With no service, return at once with the faucet's page for the user.",
  input: { key: KeyName, idempotency_key: IdempotencyKeyArgument },
  profiles: { accepts: isTestnet, hiddenIfNone: true },
  annotations: MAKES,
  connectTokens: 'none',
  errors: [...REQUEST_ERRORS, ...KEY_ERRORS, ...LANE_ERRORS, 'faucet_refused', 'faucet_rate_limited'],
  async run(context, profile, { key: name, idempotency_key: idempotencyKey }): Promise<object> {
    const { engine, actor } = context;
    const waitOptions = waitOptionsOf(context, WAIT_SECONDS);
    const key = await agentKey(context, profile, name);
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
    const handover: Handover = {
      until: engine.clock.now() + WATCH_GRANT_MS,
      async call() {
        const grant = await requestGrant({ url: new URL(url), trust: trustOf(source), address, chainId });
        if (grant.kind !== 'refused')
          return grant.kind === 'granted' ? { kind: 'sent', hash: grant.hash } : grant;
        retryAfter = grant.retryAfterSeconds;
        return { kind: 'refused', code: grant.code, message: grant.text };
      },
    };
    const asked = inputOf(profile, { key, operation: { type: 'gno_faucet' }, idempotencyKey });
    const { request: handedOver, deduplicated } = await handOver(engine, actor, asked, handover);
    const request = await waitFor(engine, handedOver, waitOptions);
    noteReported(context, request);
    const { id: request_id, state, failure, observation } = request;
    if (failure) {
      throw new WaybillError(isKnownCode(failure.code) ? failure.code : 'faucet_refused', {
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
      tx_hash: observation ? observation.hash : request.handover?.answer?.hash,
      amount_ugnot: observation && Number(observation.details?.amount),
      deduplicated,
      next:
        NEXT[state] ??
        'NOT FUNDED YET. Repeat this same call to go on waiting: the faucet will not be asked twice.',
    };
  },
});
