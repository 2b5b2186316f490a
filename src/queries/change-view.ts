import { payeeNamed, withName } from '../core/payees.js';
import { type Change, changeIn, type Request, type State } from '../engine/index.js';
import { loosenings } from '../policy/compare.js';
import type { Policy } from '../policy/policy.js';
import { describeToken } from './audit/entries.js';
import { policySettings } from './policy-settings.js';

const SOLE_CONTROL = 'Whoever has it can act alone, whatever the quorum.';

/** The whole of the new policy, with the value that each setting has now where that differs. */
function settingsLines(before: Policy, after: Policy): string[] {
  const inForce = new Map(policySettings(before).map(({ chain, settings }) => [chain, new Map(settings)]));
  return policySettings(after).flatMap(({ chain, settings }) => [
    chain,
    ...settings.map(([name, value]) => {
      const was = inForce.get(chain)?.get(name) ?? 'not set';
      return `  ${name} = ${value}${was === value ? '' : ` (was ${was})`}`;
    }),
  ]);
}

function linesOf(state: State, act: Change): string[] {
  switch (act.type) {
    case 'PolicyApplied':
      return [
        ...loosenings(state.policy, act.policy, state.registry.storedTraitsOf).map(
          (each) => `looser: ${each}`,
        ),
        ...settingsLines(state.policy, act.policy),
      ];
    case 'OperatorAdded':
      return [
        `${act.name}, with the key ${act.publicKey}`,
        'Make sure that another person holds it: one who holds two keys counts twice.',
      ];
    case 'OperatorRemoved':
      return [act.name];
    case 'PasskeyAdded':
    case 'PasskeyRemoved': {
      const passkey = 'passkey' in act ? act.passkey : state.passkeys.get(act.id);
      return passkey ? [`${JSON.stringify(passkey.label)} of ${passkey.operator}, at ${passkey.origin}`] : [];
    }
    case 'RecoveryCodeChanged':
      return [`The operator who asks has seen the new code. ${SOLE_CONTROL}`];
    case 'PayeesAdded':
      return act.payees.map(({ name, address }) => {
        const known = payeeNamed(state.payees, name)?.address;
        return `${withName(address, name)}${known && known !== address ? `, in place of ${known}` : ''}`;
      });
    case 'TokenCreated':
      return [describeToken(act.token), `account ${act.token.accountId ?? 'any'}, on ${act.token.chain}`];
    case 'AccountExported':
    case 'AccountDeleted': {
      const { label, addresses } = state.accounts.get(act.accountId) ?? {};
      const effect =
        act.type === 'AccountExported'
          ? `An operator who approves this can then read the key. ${SOLE_CONTROL}`
          : 'Its funds are lost, unless the key is kept elsewhere.';
      return [...(addresses ? [withName(Object.values(addresses)[0] ?? '', label)] : []), effect];
    }
  }
}

/** What a change would do to the home as it is now. It is worked out from the act, and not from its proposer's words. */
export function changeLines(state: State, { intent }: Request): string[] | undefined {
  const change = changeIn(intent);
  return change && linesOf(state, change.act);
}
