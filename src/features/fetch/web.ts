import type { HttpRequest, RawResponse } from '../../util/http-client.js';
import type { ResponseStore } from './response-folder.js';
import type { FetchSettings } from './settings.js';

/** The I/O that a purchase needs: HTTP, and the store of responses. */
export interface Web extends Pick<FetchSettings, 'timeoutMs' | 'maxBytes'> {
  /** It follows no redirect. Rejects with `Unreachable` or `url_forbidden`. */
  send(url: URL, request: HttpRequest): Promise<RawResponse>;
  responses: ResponseStore;
}

declare module '../../tools/tool.js' {
  interface Context {
    web: Web;
  }
}
