import * as z from 'zod';
import type { ErrorCode } from '../../core/error-codes.js';
import { WaybillError } from '../../core/errors.js';
import type { Outflow } from '../../core/intent.js';
import { isGnoAddress } from './address.js';
import type { GnoClient } from './client.js';
import { coinsIn } from './coins.js';
import { hintFor } from './failures.js';
import { coinOutflows } from './messages.js';
import type { Message } from './wire.js';

// What queries can tell of a deploy or a script that the node will not yet run.

const Addresses = z.array(z.string());

const refused = (code: ErrorCode, why: string) =>
  new WaybillError(code, { message: `${why}, so nothing was signed.`, hint: hintFor(code) });

async function isTaken(client: GnoClient, path: string, owner: string): Promise<boolean> {
  const { status, creator } = (await client.packageStatus(path)) ?? {};
  if (status !== 'live' && status !== 'inert') return false;
  if (creator !== owner) return true;
  // Its creator may replace a package that is parked or private.
  const module = status === 'live' && (await client.query('vm/qfile', `${path}/gnomod.toml`)).data.toString();
  return module !== false && !/^\s*private\s*=\s*true/m.test(module);
}

async function lacksCla(client: GnoClient, owner: string): Promise<boolean> {
  const realm = await client.parameter(z.string(), 'syscla_pkgpath');
  const answer = realm && (await client.query('vm/qeval', `${realm}.HasValidSignature("${owner}")`));
  return Boolean(answer && answer.data.toString() === '(false bool)');
}

export interface Terms {
  /** The chain holds a new package until an approver enables it. */
  parks: boolean;
  /** What it charges for that. */
  charges: Outflow[];
}

/** Throws if the chain would refuse the message whatever its code is. */
export async function termsFor(client: GnoClient, message: Message, owner: string): Promise<Terms> {
  if (message['@type'] !== '/vm.m_addpkg') {
    const runners = await client.parameter(Addresses, 'run_submitters');
    if (runners?.length && !runners.includes(owner))
      throw refused('script_not_permitted', `${owner} may not run scripts on this chain`);
    return { parks: false, charges: [] };
  }
  const { path } = message.package;
  const [policy, submitters, charge = '', collector = '', taken, unsigned] = await Promise.all([
    client.parameter(z.string(), 'code_submission_policy'),
    client.parameter(Addresses, 'code_submitters'),
    client.parameter(z.string(), 'inert_submission_charge'),
    client.parameter(z.string().refine(isGnoAddress), 'inert_charge_collector'),
    isTaken(client, path, owner),
    lacksCla(client, owner),
  ]);
  if (policy === 'permissioned' && !submitters?.includes(owner))
    throw refused('deploy_not_permitted', `${owner} may not deploy on this chain`);
  if (taken) throw refused('package_exists', `There is already a package at ${path}`);
  if (unsigned) throw refused('cla_unsigned', `${owner} has not signed the chain's contributor agreement`);
  const parks = policy === 'inert';
  return { parks, charges: parks && collector ? coinOutflows(owner, collector, coinsIn(charge)) : [] };
}

/** Undefined unless the package is parked. */
export async function parkedError(client: GnoClient, path: string): Promise<WaybillError | undefined> {
  const { status, reason } = (await client.packageStatus(path)) ?? {};
  if (status !== 'inert') return undefined;
  return new WaybillError('package_parked', {
    message: `${path} was submitted and is parked. It cannot be used until one of the chain's approvers enables it.`,
    hint: 'Try again later. If it stays parked, its code may not compile, or its deposit may be above its max_deposit or the balance.',
    status,
    untrustedNodeText: reason,
  });
}
