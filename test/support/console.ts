import { expect } from 'vitest';
import { PASSPHRASE, SIGNED, startOffice } from './operator/office.js';
import { startServe } from './serve.js';
import { connectToken } from './tokens-connect.js';
import { payer } from './world.js';

export const TOOLS = 'node,wallet,requests';

/** Calls the console as its page does. Gives the status and the body. */
export async function callConsole(origin, name, input = {}, { session, headers } = {}) {
  const response = await fetch(`${origin}/console/api/${name}`, {
    method: 'POST',
    headers: {
      origin,
      'content-type': 'application/json',
      ...(session && { authorization: `Bearer ${session}` }),
      ...headers,
    },
    body: JSON.stringify(input),
  });
  return { status: response.status, body: await response.json() };
}

export async function signIn(origin, proof = { passphrase: PASSPHRASE }) {
  const { status, body } = await callConsole(origin, 'signIn', proof);
  expect(status).toBe(200);
  const attempt = (name, input, options) => callConsole(origin, name, input, { ...body, ...options });
  async function call(name, input) {
    const reply = await attempt(name, input);
    expect(reply.status, JSON.stringify(reply.body)).toBe(200);
    return reply.body;
  }
  return { attempt, call };
}

/** An office behind `waybill serve`, with an agent that holds a connect token. */
export async function startDesk({ flags = [], client, ...options } = {}) {
  const office = await startOffice(options);
  const { home, accountId, chain, recipient } = office;
  const [{ token }, served] = await Promise.all([
    connectToken(home, 'bookkeeper', flags, SIGNED),
    startServe(home, { tools: TOOLS }),
  ]);
  const guest = payer(await served.connect(token, client), accountId, chain.id, recipient);
  return { ...office, served, token, guest };
}
