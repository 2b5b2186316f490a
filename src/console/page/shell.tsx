import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Accounts } from './accounts.js';
import { chainOf } from './card-parts.js';
import { ask, type Overview, signOut, useAnswer, useOverview, useWindow } from './client.js';
import { Dialog, DialogContext, OperatorContext, type Question } from './dialog.js';
import { History } from './history.js';
import { Inbox } from './inbox.js';
import { Journal } from './journal.js';
import { Operators, ownPasskeys } from './operators.js';
import { ErrorBox, Notice, Quote, When } from './parts.js';
import { RequestPage } from './request.js';
import { Spending } from './spending.js';
import { Tokens } from './tokens.js';

const PAGES = [
  { path: 'inbox', title: 'Inbox', Page: Inbox },
  { path: 'history', title: 'History', Page: History },
  { path: 'spending', title: 'Spending', Page: Spending },
  { path: 'accounts', title: 'Accounts', Page: Accounts },
  { path: 'tokens', title: 'Tokens', Page: Tokens },
  { path: 'operators', title: 'Operators', Page: Operators },
  { path: 'journal', title: 'Journal', Page: Journal },
] as const;

const FREEZE: Question = {
  title: 'Freeze all signing?',
  body: (
    <p>
      No process signs anything new until an operator unfreezes. What is already signed can still be mined.
    </p>
  ),
  field: 'reason',
  verb: 'Freeze',
  isDangerous: true,
  act: (text) => ask('freeze', { reason: text('text').trim() || undefined }).then(() => undefined),
};

const unfreezing = (challenge: string): Question => ({
  title: 'Let signing resume?',
  body: <p>Requests that are approved and have not expired will be signed.</p>,
  field: 'passphrase',
  verb: 'Unfreeze',
  challenge,
  act: (_text, proof) => ask('unfreeze', proof).then(() => 'Unfrozen.'),
});

const TOAST_MS = 10_000;
const NODES_MS = 15_000;

function NodeFaults({ now }: { now: number }) {
  const { value } = useAnswer('nodes', {}, Math.floor(now / NODES_MS));
  return (
    <>
      {value?.unreachable.map((each) => (
        <Notice tone="bad" key={each.chain}>
          <b>The node of {chainOf(each)} is unreachable.</b> {each.fault} What you approve there waits until
          it is back.
        </Notice>
      ))}
    </>
  );
}

export const Brand = () => (
  <span class="brand">
    <img src="/console/icon.svg" alt="" width="26" height="26" /> Waybill
  </span>
);

function countOf(path: string, { waiting, stuck, accounts, receivers }: Overview): number {
  const drifted = accounts.flatMap(({ lanes }) => lanes).filter(({ drift }) => drift !== undefined);
  return (
    {
      inbox: waiting,
      accounts: stuck.length + drifted.length,
      journal: receivers.filter(({ fault }) => fault).length,
    }[path] ?? 0
  );
}

export function Shell() {
  const { value: overview, fault } = useOverview();
  const hash = useWindow('hashchange', () => location.hash);
  const [question, openDialog] = useState<Question | undefined>(undefined);
  const [toast, setToast] = useState<ComponentChildren>(undefined);
  const main = useRef<HTMLElement>(null);
  const [, path, id] = hash.replace(/\?.*/, '').split('/');
  const requestId = path === 'requests' ? id : undefined;
  const page = PAGES.find((each) => each.path === (requestId ? 'history' : path)) ?? PAGES[0];
  const { frozen, waiting } = overview ?? {};

  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ''}${page.title} · Waybill`;
  }, [waiting, page]);
  useEffect(() => {
    setToast(undefined);
    main.current?.querySelector('h1')?.focus();
    scrollTo(0, 0);
  }, [hash, overview === undefined]);

  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);

  // When a focused card disappears, Tab would go on to another card's buttons, so the focus moves to the heading.
  const focused = document.activeElement;
  useLayoutEffect(() => {
    if (document.activeElement === document.body && focused !== document.body) focusHeading();
  });

  function focusHeading() {
    main.current?.querySelector('h1')?.focus({ preventScroll: true });
  }

  function end(words: ComponentChildren) {
    openDialog(undefined);
    setToast(words);
    // The button that had the focus may have left with its card.
    if (words || !document.activeElement?.closest('.shell')) focusHeading();
  }

  return (
    <DialogContext.Provider value={openDialog}>
      <div class="shell">
        <header class="side">
          <Brand />
          <nav aria-label="Pages">
            {PAGES.map((each) => {
              const count = overview ? countOf(each.path, overview) : 0;
              return (
                <a key={each.path} href={`#/${each.path}`} aria-current={each === page ? 'page' : undefined}>
                  {each.title} {count > 0 && <span class={`count ${each.path}`}>{count}</span>}
                </a>
              );
            })}
          </nav>
          <div class="session">
            <span class={`link-state ${fault ? 'bad' : 'good'}`}>
              {fault ? 'Not live' : overview?.operator}
            </span>
            <button type="button" onClick={() => openDialog(frozen ? unfreezing(frozen.challenge) : FREEZE)}>
              {frozen ? 'Unfreeze' : 'Freeze'}
            </button>
            <button type="button" onClick={signOut}>
              Sign out
            </button>
          </div>
        </header>
        <main ref={main}>
          <ErrorBox fault={fault} />
          {overview && <NodeFaults now={overview.now} />}
          {frozen && (
            <Notice tone="busy">
              <b>Frozen: nothing new is signed.</b> Since <When at={frozen.time} />
              {frozen.cause !== 'asked' && `, when the journal was ${frozen.cause.replace('_', ' ')}`}.{' '}
              {frozen.reason && <Quote>{frozen.reason}</Quote>}
            </Notice>
          )}
          {overview && (
            <OperatorContext.Provider value={overview.operator}>
              {requestId ? (
                <RequestPage key={requestId} requestId={requestId} overview={overview} />
              ) : (
                <page.Page overview={overview} />
              )}
            </OperatorContext.Provider>
          )}
        </main>
      </div>
      <div class="toast" role="status">
        {toast && !question && (
          <p>
            {toast}{' '}
            <button type="button" class="link" aria-label="Dismiss" onClick={() => setToast(undefined)}>
              ×
            </button>
          </p>
        )}
      </div>
      {question && (
        <Dialog question={question} passkeys={overview ? ownPasskeys(overview) : []} onEnd={end} />
      )}
    </DialogContext.Provider>
  );
}
