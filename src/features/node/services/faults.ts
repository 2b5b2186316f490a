import { sha256 } from '../../../core/digest.js';
import { WaybillError } from '../../../core/errors.js';
import type { Progress } from '../../../core/service.js';
import { Unreachable } from '../../../util/http-client.js';

/** A URL may hold a credential, so the journal names a service by a hash of it. */
export const serviceId = (kind: string, url: URL): string => `${kind}:${sha256(url.href).slice(0, 16)}`;

/** The outcome of a write that threw. Only a request that was never sent has certainly done nothing. */
export function afterFault(service: string, error: unknown): Progress {
  if (!(error instanceof Unreachable)) return { kind: 'unknown', text: `The call to ${service} failed.` };
  if (error.sent) return { kind: 'unknown', text: `${service} was asked, and ${error.message}.` };
  const message = `${service} was not reached: ${error.message}.`;
  return { kind: 'refused', code: 'service_unavailable', message };
}

/** The error for a read that threw. */
export function unavailable(service: string, error: unknown): unknown {
  if (!(error instanceof Unreachable)) return error;
  return new WaybillError('service_unavailable', {
    message: `${service} gave no usable answer: ${error.message}.`,
    hint: `Try again. If this lasts, the operator should check that ${service} is running at the configured URL.`,
  });
}

export function refusedBy(service: string, untrustedServiceText: string): WaybillError {
  return new WaybillError('service_refused', {
    message: `${service} refused: untrustedServiceText has the cause.`,
    hint: 'Check the arguments. If they are right, tell the operator.',
    untrustedServiceText,
  });
}
