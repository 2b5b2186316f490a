import { render } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { isSignedIn, signedOutFor, signIn, signInChallenge, useWindow } from './client.js';
import { hasKeyboard, useSubmit } from './dialog.js';
import { ErrorBox, Notice } from './parts.js';
import { Brand, Shell } from './shell.js';
import { assertion, canUsePasskeys } from './webauthn.js';

function SignIn() {
  const passphrase = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (hasKeyboard()) passphrase.current?.focus();
  }, []);
  const { isBusy, fault, onSubmit } = useSubmit(async (text) => {
    if (text('way') !== 'passkey')
      return signIn({ operator: text('operator').trim() || undefined, passphrase: text('passphrase') });
    const { ticket, challenge } = await signInChallenge();
    return signIn({ ticket, passkey: await assertion(challenge) });
  });
  return (
    <main class="sign-in">
      <form class="panel" onSubmit={onSubmit}>
        <Brand />
        <h1>Operator's console</h1>
        {signedOutFor && <Notice tone="warn">{signedOutFor}</Notice>}
        <label>
          Operator (if there are several)
          <input name="operator" type="text" autocomplete="off" autocapitalize="none" />
        </label>
        <label>
          Passphrase
          <input ref={passphrase} name="passphrase" type="password" autocomplete="off" required />
        </label>
        <ErrorBox fault={fault} />
        <button type="submit" class="primary" aria-disabled={isBusy}>
          {isBusy ? 'Checking…' : 'Sign in'}
        </button>
        {canUsePasskeys() && (
          <button type="submit" name="way" value="passkey" formNoValidate aria-disabled={isBusy}>
            Use a passkey
          </button>
        )}
      </form>
    </main>
  );
}

const App = () => (useWindow('session', isSignedIn) ? <Shell /> : <SignIn />);

render(<App />, document.body);
