import * as z from 'zod';
import { Decoded } from './wire.js';

export const Bytes = z
  .base64()
  .nullish()
  .transform((text) => Buffer.from(text ?? '', 'base64'));

export const Integer = z
  .string()
  .regex(/^-?\d{1,19}$/)
  .transform(BigInt);

export const AbciError = z
  .object({ '@type': z.string(), value: z.string().optional().catch(undefined) })
  .nullish()
  .transform((error) => (error ? { type: error['@type'], value: error.value } : undefined));

export interface GnoEvent {
  type: string;
  pkgPath: string;
  attributes: Record<string, string>;
}

/** What the chain says of a query, a simulation or a transaction. All of its text is the realm's or the node's. */
export interface Outcome {
  error: { type: string; value?: string } | undefined;
  data: Buffer;
  log: string;
  events: GnoEvent[];
}

export interface Execution extends Outcome {
  gasWanted: bigint;
  gasUsed: bigint;
}

export const DEPOSIT_EVENT = '/tm.StorageDepositEvent';
const REFUND_EVENT = '/tm.StorageUnlockEvent';
export const TRANSFER_EVENT = '/bank.TransferEvent';

const JsonEvent = z
  .object({
    '@type': z.string(),
    type: z.string().optional(),
    pkg_path: z.string().optional(),
    attrs: z.array(z.object({ key: z.string(), value: z.string() })).nullish(),
    fee_delta: z.string().optional(),
    fee_refund: z.string().optional(),
    from: z.string().optional().catch(undefined),
    to: z.string().optional().catch(undefined),
    coins: z.string().optional().catch(undefined),
  })
  .transform(
    ({ '@type': kind, type = '', pkg_path = '', attrs, fee_delta, fee_refund, ...transfer }): GnoEvent => {
      if (kind === TRANSFER_EVENT) return transferEvent(transfer);
      const coins = fee_delta ?? fee_refund;
      // A realm chooses its own events' types, so ours are told apart by their kind and never by that.
      if (kind !== '/tm.Event') return { type: kind, pkgPath: pkg_path, attributes: coins ? { coins } : {} };
      return realmEvent(type, pkg_path, attrs ?? []);
    },
  );

function transferEvent({ from = '', to = '', coins = '' }): GnoEvent {
  return { type: TRANSFER_EVENT, pkgPath: '', attributes: { from, to, coins } };
}

function realmEvent(type: string, pkgPath: string, pairs: { key: string; value: string }[]): GnoEvent {
  const attributes = Object.fromEntries(pairs.map(({ key, value }) => [key, value]));
  return { type: type.replace(/^\/+/, ''), pkgPath, attributes };
}

export const ResponseBase = z
  .object({
    Error: AbciError,
    Data: Bytes,
    Log: z.string().default(''),
    Events: z.array(JsonEvent).nullish(),
  })
  .transform(
    ({ Error: error, Data, Log, Events }): Outcome => ({ error, data: Data, log: Log, events: Events ?? [] }),
  );

export const JsonExecution = z
  .object({ ResponseBase, GasWanted: Integer, GasUsed: Integer })
  .transform(
    (json): Execution => ({ ...json.ResponseBase, gasWanted: json.GasWanted, gasUsed: json.GasUsed }),
  );

function decodeEvent(any: Decoded): GnoEvent {
  const [kind, event] = [any.text(1), any.child(2)];
  const pairOf = (pair: Decoded) => ({ key: pair.text(1), value: pair.text(2) });
  if (kind === '/tm.Event') return realmEvent(event.text(1), event.text(3), event.children(2).map(pairOf));
  if (kind === TRANSFER_EVENT)
    return transferEvent({ from: event.text(1), to: event.text(2), coins: event.text(3) });
  if (kind !== DEPOSIT_EVENT && kind !== REFUND_EVENT) return { type: kind, pkgPath: '', attributes: {} };
  return { type: kind, pkgPath: event.text(3), attributes: { coins: event.text(2) } };
}

/** A simulation's result comes in binary, inside an answer that shows no error even when it failed. */
export function decodeExecution(bytes: Uint8Array): Execution {
  const result = new Decoded(bytes);
  const base = result.child(1);
  const error = base.child(1);
  return {
    error:
      error.text(1) === '' ? undefined : { type: error.text(1), value: error.child(2).text(1) || undefined },
    data: Buffer.from(base.bytes(2)),
    events: base.children(3).map(decodeEvent),
    log: base.text(4),
    gasWanted: result.integer(2),
    gasUsed: result.integer(3),
  };
}

/** The one line of an error that says what went wrong, without the Go stack that follows. */
export function causeOf({ error, log }: Pick<Outcome, 'error' | 'log'>): string {
  const traced = /Msg Traces:\s+0\s+\S+ - (.*(?:\n(?!Stack ?[Tt]race:|\s+\d+ {2}).+){0,8})/.exec(log)?.[1];
  const logged = log.replace(/^msg:\d+,success:false,log:/, '').split(/\n(?:stack|Stack)/)[0];
  return error?.value ?? traced ?? (logged || error?.type) ?? '';
}
