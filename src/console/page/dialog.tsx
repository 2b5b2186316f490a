import { type ComponentChildren, createContext } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Fault } from './client.js';
import { ErrorBox } from './parts.js';

/** Fixed when it opens, so that nothing which arrives later can change what is being agreed to. */
export interface Question {
  title: string;
  body: ComponentChildren;
  field?: 'passphrase' | 'reason';
  /** A box that must be ticked first. */
  acknowledge?: string;
  verb: string;
  isDangerous?: boolean;
  /** Returns the message to show once it is done. */
  act(text: string): Promise<ComponentChildren>;
}

export const DialogContext = createContext<(question: Question) => void>(() => undefined);
export const useDialog = () => useContext(DialogContext);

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
    const values = new FormData(form);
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

export function Dialog({ question, onEnd }: { question: Question; onEnd(said?: ComponentChildren): void }) {
  const { title, body, field, acknowledge, verb, isDangerous } = question;
  const dialog = useRef<HTMLDialogElement>(null);
  const said = useRef<ComponentChildren>(undefined);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    // Focusing the field scrolls a long question past what is being asked.
    dialog.current?.scrollTo(0, 0);
  }, []);
  const { isBusy, fault, onSubmit } = useSubmit(async (text) => {
    said.current = await question.act(text('text'));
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
        <h2 id="question">{title}</h2>
        {body}
        {acknowledge && (
          <label class="tick">
            <input type="checkbox" required /> {acknowledge}
          </label>
        )}
        {field === 'passphrase' && (
          <label>
            Passphrase
            <input name="text" type="password" autocomplete="off" required autofocus />
          </label>
        )}
        {field === 'reason' && (
          <label>
            Reason (optional)
            <input name="text" type="text" autocomplete="off" autofocus />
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
