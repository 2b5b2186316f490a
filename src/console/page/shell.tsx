import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Accounts } from './accounts.js';
import { ask, type Overview, signOut, useOverview, useWindow } from './client.js';
import { Dialog, DialogContext, type Question } from './dialog.js';
import { History } from './history.js';
import { Inbox } from './inbox.js';
import { Journal } from './journal.js';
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
  act: (reason) => ask('freeze', { reason: reason.trim() || undefined }).then(() => undefined),
};

const UNFREEZE: Question = {
  title: 'Let signing resume?',
  body: <p>Requests that are approved and have not expired will be signed.</p>,
  field: 'passphrase',
  verb: 'Unfreeze',
  act: (passphrase) => ask('unfreeze', { passphrase }).then(() => 'Unfrozen.'),
};

export const Brand = () => (
  <span class="brand">
    <img src="/console/icon.svg" alt="" width="26" height="26" /> Waybill
  </span>
);

function countOf(path: string, { waiting, stuck, accounts, webhook }: Overview): number {
  const drifted = accounts.flatMap(({ lanes }) => lanes).filter(({ drift }) => drift !== undefined);
  return (
    { inbox: waiting, accounts: stuck.length + drifted.length, journal: webhook?.fault ? 1 : 0 }[path] ?? 0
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
            <button type="button" onClick={() => openDialog(frozen ? UNFREEZE : FREEZE)}>
              {frozen ? 'Unfreeze' : 'Freeze'}
            </button>
            <button type="button" onClick={signOut}>
              Sign out
            </button>
          </div>
        </header>
        <main ref={main}>
          <ErrorBox fault={fault} />
          {frozen && (
            <Notice tone="busy">
              <b>Frozen: nothing new is signed.</b> Since <When at={frozen.time} />
              {frozen.cause !== 'asked' && `, when the journal was ${frozen.cause.replace('_', ' ')}`}.{' '}
              {frozen.reason && <Quote>{frozen.reason}</Quote>}
            </Notice>
          )}
          {overview &&
            (requestId ? (
              <RequestPage key={requestId} requestId={requestId} overview={overview} />
            ) : (
              <page.Page overview={overview} />
            ))}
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
      {question && <Dialog question={question} onEnd={end} />}
    </DialogContext.Provider>
  );
}
