import { ClickGuard } from './click-guard.js';
import { ask, type Overview } from './client.js';
import { type Question, useDialog } from './dialog.js';
import { Badge, Heading, Notice, Quote } from './parts.js';
import { canUsePasskeys, createPasskey } from './webauthn.js';

type Passkey = Overview['passkeys'][number];

/** The ids of the signed-in operator's passkeys that work at this address. */
export const ownPasskeys = ({ passkeys, operator }: Overview): string[] =>
  passkeys
    .filter((each) => each.operator === operator && each.origin === location.origin)
    .map(({ id }) => id);

const outcome = (done: string, { requestId }: { requestId?: string }) =>
  requestId ? (
    <span>
      You have signed it, and it waits for more operators. <a href={`#/requests/${requestId}`}>Follow it</a>
    </span>
  ) : (
    done
  );

const enrolment = (overview: Overview): Question => ({
  title: 'Add a passkey?',
  body: (
    <>
      <p>
        It will sign in and approve as <b>{overview.operator}</b>, at <code>{location.origin}</code> only.
      </p>
      <label>
        Name of this device
        <input name="label" type="text" autocomplete="off" maxLength={64} pattern=".*\S.*" required />
      </label>
    </>
  ),
  field: 'passphrase',
  verb: 'Add passkey',
  async act(text, { passphrase }) {
    await ask('checkPassphrase', { passphrase });
    const created = await createPasskey(overview.operator, ownPasskeys(overview));
    return outcome(
      'Added the passkey.',
      await ask('addPasskey', { ...created, label: text('label').trim(), passphrase }),
    );
  },
});

const removal = ({ id, label, operator }: Passkey): Question => ({
  title: 'Remove this passkey?',
  body: (
    <p>
      <Quote>{label}</Quote> will no longer sign in or approve as {operator}. What it approved and is not yet
      signed must be approved again.
    </p>
  ),
  field: 'passphrase',
  verb: 'Remove',
  isDangerous: true,
  act: async (_text, { passphrase }) =>
    outcome('Removed the passkey.', await ask('removePasskey', { id, passphrase })),
});

export function Operators({ overview }: { overview: Overview }) {
  const { operator, passkeys, journal } = overview;
  const openDialog = useDialog();
  return (
    <>
      <Heading title="Operators">
        Who may approve. Add one with <code>waybill operator add</code>.
      </Heading>
      {!canUsePasskeys() && (
        <Notice tone="warn">
          Passkeys need a browser that has them, and an address with a name. Open the console at its public
          URL, or as <code>localhost</code>.
        </Notice>
      )}
      {journal.operators.map((name) => (
        <section class="panel" key={name} aria-label={name}>
          <header>
            <h2>
              {name} {name === operator && <Badge tone="good">You</Badge>}
            </h2>
            {name === operator && canUsePasskeys() && (
              <button type="button" onClick={() => openDialog(enrolment(overview))}>
                Add a passkey
              </button>
            )}
          </header>
          {passkeys.every((each) => each.operator !== name) && (
            <p class="muted">No passkey. Signs with a passphrase.</p>
          )}
          {passkeys
            .filter((each) => each.operator === name)
            .map((passkey) => (
              <footer key={passkey.id}>
                <p>
                  <Quote>{passkey.label}</Quote> <small class="muted">at {passkey.origin}</small>
                </p>
                <ClickGuard>
                  <button type="button" onClick={() => openDialog(removal(passkey))}>
                    Remove
                  </button>
                </ClickGuard>
              </footer>
            ))}
        </section>
      ))}
    </>
  );
}
