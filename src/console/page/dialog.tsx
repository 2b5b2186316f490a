import { type ComponentChildren, createContext } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Proof } from '../auth.js';
import type { Fault } from './client.js';
import { ErrorBox } from './parts.js';
import { assertion } from './webauthn.js';

/** Fixed when it opens, so that nothing which arrives later can change what is being agreed to. */
export interface Question {
  title: string;
  body: ComponentChildren;
  field?: 'passphrase' | 'reason';
  /** What a passkey signs, if one may take the place of the passphrase. */
  challenge?: string;
  /** A box that must be ticked first. */
  acknowledge?: string;
  verb: string;
  isDangerous?: boolean;
  /** Returns the message to show once it is done. `proof` is the passphrase or the passkey's signature. */
  act(text: (name: string) => string, proof: Proof): Promise<ComponentChildren>;
}

export const DialogContext = createContext<(question: Question) => void>(() => undefined);
export const useDialog = () => useContext(DialogContext);

/** The name of the operator who is signed in. */
export const OperatorContext = createContext('');
export const useOperator = () => useContext(OperatorContext);

/** On a phone, a focused field brings up the keys, which push what is being asked out of view. */
export const hasKeyboard = (): boolean => matchMedia('(pointer: fine)').matches;

/** Sends a form once at a time, and keeps what went wrong. */
export function useSubmit(send: (text: (name: string) => string) => Promise<void>) {
  const [progress, setProgress] = useState<{ isBusy?: boolean; fault?: Fault }>({});
  // State is set only at the next render, which a double click does not wait for.
  const isSending = useRef(false);
  async function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    if (isSending.current) return;
    isSending.current = true;
    const form = event.currentTarget as HTMLFormElement;
    const values = new FormData(form, event.submitter);
    setProgress({ isBusy: true });
    try {
      await send((name) => `${values.get(name) ?? ''}`);
    } catch (fault) {
      isSending.current = false;
      setProgress({ fault: fault as Fault });
      const secret = form.querySelector<HTMLInputElement>('[type=password]');
      if (secret) secret.value = '';
      secret?.focus();
    }
  }
  return { ...progress, onSubmit };
}

interface DialogProps {
  question: Question;
  /** The ids of the operator's passkeys for this address. */
  passkeys: string[];
  onEnd(said?: ComponentChildren): void;
}

export function Dialog({ question, passkeys, onEnd }: DialogProps) {
  const { title, body, field, challenge, acknowledge, verb, isDangerous } = question;
  const mayUsePasskey = challenge !== undefined && passkeys.length > 0;
  const [wantsPassphrase, setWantsPassphrase] = useState(false);
  const usesPasskey = mayUsePasskey && !wantsPassphrase;
  const focusesField = hasKeyboard() && field !== undefined && !usesPasskey;
  const dialog = useRef<HTMLDialogElement>(null);
  const said = useRef<ComponentChildren>(undefined);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    // Focusing the field scrolls a long question past what is being asked.
    dialog.current?.scrollTo(0, 0);
  }, []);
  const { isBusy, fault, onSubmit } = useSubmit(async (text) => {
    const proof = usesPasskey
      ? { passkey: await assertion(challenge, passkeys) }
      : { passphrase: text('text') };
    said.current = await question.act(text, proof);
    dialog.current?.close();
  });
  return (
    <dialog
      ref={dialog}
      aria-labelledby="question"
      onCancel={(event) => isBusy && event.preventDefault()}
      // A double click on a card must not also answer the dialog that opens under the pointer.
      onClickCapture={(event) => event.detail > 1 && event.preventDefault()}
      onClose={() => onEnd(said.current)}
    >
      <form onSubmit={onSubmit}>
        <h2 id="question" tabIndex={-1} autofocus={!focusesField}>
          {title}
        </h2>
        {body}
        {acknowledge && (
          <label class="tick">
            <input type="checkbox" required /> {acknowledge}
          </label>
        )}
        {usesPasskey && (
          <p class="muted">
            Your passkey signs this.{' '}
            <button type="button" class="link" onClick={() => setWantsPassphrase(true)}>
              Use the passphrase instead
            </button>
          </p>
        )}
        {field === 'passphrase' && !usesPasskey && (
          <label>
            Passphrase
            <input name="text" type="password" autocomplete="off" required autofocus={focusesField} />
          </label>
        )}
        {field === 'reason' && (
          <label>
            Reason (optional)
            <input name="text" type="text" autocomplete="off" autofocus={focusesField} />
          </label>
        )}
        <ErrorBox fault={fault} />
        <div class="actions">
          <button type="button" disabled={isBusy} onClick={() => dialog.current?.close()}>
            Back
          </button>
          <button type="submit" class={isDangerous ? 'danger' : 'primary'} aria-disabled={isBusy}>
            {isBusy ? 'Working…' : verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}
