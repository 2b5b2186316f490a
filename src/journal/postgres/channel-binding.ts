import type pg from 'pg';
import { Unfit } from './unfit.js';

/** The driver uses channel binding where it is offered, and would otherwise sign in without it. */
export async function connectBound(client: pg.Client): Promise<void> {
  const { connection } = client;
  const refusal = new Unfit(
    'its URL requires channel binding, and the server signs in without it',
    'Use TLS and a SCRAM password, or leave channel_binding out of WAYBILL_DATABASE_URL.',
  );
  let isBound = false;
  // These come before the driver's own listeners, so no password leaves.
  const refuse = () => connection.stream.destroy(refusal);
  connection.on('authenticationCleartextPassword', refuse).on('authenticationMD5Password', refuse);
  connection.on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
    if (!mechanisms.includes('SCRAM-SHA-256-PLUS')) refuse();
  });
  connection.on('authenticationSASLFinal', () => {
    isBound = true;
  });
  await client.connect();
  if (!isBound) throw refusal;
}
