import { parseJson } from '../../core/json.js';
import type { Source } from '../../engine/index.js';

interface LostRequest {
  requestId: string;
  idempotencyKey?: string;
  transactionIds: string[];
}

export interface Loss {
  linesKept: number;
  linesLost: number;
  /** How many lost events of each type were still readable. */
  events: Record<string, number>;
  requests: LostRequest[];
}

/** Reads what it can of the lines that cannot be trusted. Patterns are used because some are no longer JSON. */
export async function assessLoss(source: Source, linesKept: number, linesSeen = 0): Promise<Loss> {
  const events = new Map<string, number>();
  const requests = new Map<string, LostRequest>();
  let count = 0;
  for await (const lines of source.lines()) {
    for (const { bytes } of lines) {
      if (++count <= linesKept) continue;
      const text = Buffer.from(bytes).toString();
      const find = (pattern: RegExp) => pattern.exec(text)?.[1];
      const type = find(/"event":\{"type":"(\w{1,40})"/);
      if (type) events.set(type, (events.get(type) ?? 0) + 1);
      const requestId = find(/"request(?:Id)?":"([\w-]{1,64})"/);
      if (!requestId) continue;
      const request = requests.get(requestId) ?? { requestId, transactionIds: [] };
      requests.set(requestId, request);
      const hash = find(/"attempt":\{"hash":"([\w+/=]{1,128})"/);
      const key = parseJson(find(/"idempotencyKey":("(?:[^"\\]|\\.){1,1600}"),"(?:memo|accountId)"/) ?? '');
      if (hash) request.transactionIds.push(hash);
      if (typeof key === 'string') request.idempotencyKey = key;
    }
  }
  return {
    linesKept,
    linesLost: Math.max(count, linesSeen, linesKept) - linesKept,
    events: Object.fromEntries(events),
    requests: [...requests.values()],
  };
}
