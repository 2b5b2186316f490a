import { mainAddress } from '../../../core/account.js';
import { toWaybillError } from '../../../core/errors.js';
import { SIGNER_NAMES } from '../../../core/remote-signer.js';
import { remoteKeyIn } from '../../../custody/custody.js';
import type { Engine } from '../../../engine/index.js';
import { type Finding, failed, failure, ok } from './finding.js';

/** Has each remote key sign random bytes, which authorise nothing. */
export async function checkSigners(engine: Engine): Promise<Finding[]> {
  const { custody } = engine;
  const findings: Finding[] = [];
  // One at a time, so that a wrong PIN is tried once.
  for (const account of await engine.read(({ accounts }) => [...accounts.values()])) {
    if (!account.signer) continue;
    const subject = `Account ${account.accountId}, in ${SIGNER_NAMES[account.signer]}`;
    try {
      const { address } = await custody.tryRemote(remoteKeyIn(await custody.reveal(account.accountId)));
      findings.push(
        address === mainAddress(account)
          ? ok('signer', `${subject}, signs as ${address}.`)
          : failed(
              'signer',
              `${subject}, now signs as ${address}.`,
              'Put the original key back under that name.',
            ),
      );
    } catch (error) {
      const fault = toWaybillError(error);
      // Its last advice is the remedy. The rest is for the caller of a payment.
      const finding = failure('signer', fault.with({ hint: fault.next.slice(-1) }));
      findings.push({ ...finding, message: `${subject}: ${finding.message}` });
    }
  }
  return findings;
}
