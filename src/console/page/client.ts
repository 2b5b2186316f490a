import { useEffect, useState } from 'preact/hooks';
import type * as z from 'zod';
import type { ErrorBody } from '../../core/errors.js';
import type { Calls } from '../api.js';
import type { SignIn } from '../auth.js';

export type Answer<Name extends keyof Calls> = Awaited<ReturnType<Calls[Name]>>;
type Question<Name extends keyof Calls> = Partial<Parameters<Calls[Name]>[1]>;
export type Overview = Answer<'overview'>;

// Not a cookie: a browser sends those to every port of a host, so any local server would be given it.
const SESSION = 'waybill-session';
const RETRY_MS = 1500;

export class Fault extends Error {
  constructor(readonly body: Pick<ErrorBody, 'message' | 'hint'> & { code?: string }) {
    super(body.message);
  }
}

const OFFLINE = {
  message: 'The server does not answer.',
  hint: 'Check that `waybill serve` is running. What you last asked for may or may not have been done.',
};

export const isSignedIn = (): boolean => sessionStorage.getItem(SESSION) !== null;

/** Why the server ended the last session, unless the operator did. */
export let signedOutFor: string | undefined;

function setSession(session: string | undefined, why?: string): void {
  signedOutFor = why;
  if (session) sessionStorage.setItem(SESSION, session);
  else sessionStorage.removeItem(SESSION);
  dispatchEvent(new Event('session'));
}

async function post<T>(name: string, input: object, signal?: AbortSignal): Promise<T> {
  const session = sessionStorage.getItem(SESSION);
  const { ok, body } = await fetch(`/console/api/${name}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(session && { authorization: `Bearer ${session}` }) },
    body: JSON.stringify(input),
    signal,
  })
    .then(async (response) => ({ ok: response.ok, body: await response.json() }))
    .catch(() => ({ ok: false, body: OFFLINE }));
  if (ok) return body;
  if (body.code === 'sign_in_required' && session === sessionStorage.getItem(SESSION))
    setSession(undefined, body.message);
  throw new Fault(body);
}

export const ask = <Name extends keyof Calls>(name: Name, input: Question<Name>, signal?: AbortSignal) =>
  post<Answer<Name>>(name, input, signal);

export async function signIn(input: z.input<typeof SignIn>): Promise<void> {
  setSession((await post<{ session: string }>('signIn', input)).session);
}

export const signInChallenge = () => post<{ ticket: string; challenge: string }>('challenge', {});

export const signOut = (): Promise<unknown> => {
  // Forgotten first, so that a call in progress does not take the end of the session for the server's doing.
  const ended = ask('signOut', {}).catch(() => undefined);
  setSession(undefined);
  return ended;
};

export interface Loaded<T> {
  value?: T;
  fault?: Fault;
}

/** Asks again when the input or `version` changes. The last answer stays in view meanwhile. */
export function useAnswer<Name extends keyof Calls>(name: Name, input: Question<Name>, version?: unknown) {
  const [loaded, setLoaded] = useState<Loaded<Answer<Name>>>({});
  useEffect(() => {
    const stop = new AbortController();
    const settle = (result: typeof loaded) => stop.signal.aborted || setLoaded(result);
    ask(name, input, stop.signal).then(
      (value) => settle({ value }),
      (fault: Fault) => settle({ fault }),
    );
    return () => stop.abort();
  }, [name, JSON.stringify(input), version]);
  return loaded;
}

/** Long-polls the server, which answers when something has changed. */
export function useOverview(): Loaded<Overview> {
  const [loaded, setLoaded] = useState<Loaded<Overview>>({});
  useEffect(() => {
    const stop = new AbortController();
    void (async () => {
      for (let after: number | undefined; !stop.signal.aborted; ) {
        try {
          const value = await ask('overview', { after }, stop.signal);
          after = value.journal.length;
          setLoaded({ value });
        } catch (fault) {
          after = undefined;
          setLoaded(({ value }) => ({ value, fault: fault as Fault }));
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
      }
    })();
    return () => stop.abort();
  }, []);
  return loaded;
}

/** A value that is read again whenever the window has an event of some type. */
export function useWindow<T>(type: string, read: () => T): T {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = () => setValue(read());
    update();
    addEventListener(type, update);
    return () => removeEventListener(type, update);
  }, [type]);
  return value;
}
