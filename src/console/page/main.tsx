import { render } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { isSignedIn, signIn, useWindow } from './client.js';
import { useSubmit } from './dialog.js';
import { ErrorBox } from './parts.js';
import { Brand, Shell } from './shell.js';

function SignIn() {
  const passphrase = useRef<HTMLInputElement>(null);
  useEffect(() => passphrase.current?.focus(), []);
  const { isBusy, fault, onSubmit } = useSubmit((text) =>
    signIn(text('operator').trim() || undefined, text('passphrase')),
  );
  return (
    <main class="sign-in">
      <form class="panel" onSubmit={onSubmit}>
        <Brand />
        <h1>Operator's console</h1>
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
      </form>
    </main>
  );
}

const App = () => (useWindow('session', isSignedIn) ? <Shell /> : <SignIn />);

render(<App />, document.body);
