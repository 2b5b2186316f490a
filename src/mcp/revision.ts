import { isRecord } from '../core/json.js';

/** The revision with no handshake, in which each request names its own. The older ones begin with `initialize`. */
export const STATELESS_REVISION = '2026-07-28';

/** Undefined for a message of the older revisions. The relay shares this file, and does not load the SDK for it. */
export const revisionNamedBy = ({ params }: { params?: unknown }): unknown =>
  isRecord(params) && isRecord(params._meta)
    ? params._meta['io.modelcontextprotocol/protocolVersion']
    : undefined;
