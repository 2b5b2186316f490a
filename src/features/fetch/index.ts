import type { Context } from '../../tools/tool.js';
import { lazy } from '../../util/lazy.js';
import type { Feature, OpenFeature } from '../feature.js';
import { newSender } from './connect.js';
import { FETCH_ERROR_CODES } from './errors.js';
import { purchaseKind, sellerSignInKind } from './kinds.js';
import type { FetchInput, PayingInit } from './paying-fetch.js';
import { responseFolder } from './response-folder.js';
import { fetchSettings } from './settings.js';
import type { Web } from './web.js';

const tools = () => import('./tools.js');
const library = lazy(() => import('./paying-fetch.js'));

/** Pays for HTTP resources by x402 and MPP. */
export const fetch = {
  kinds: [purchaseKind, sellerSignInKind],
  errors: FETCH_ERROR_CODES,
  settings: fetchSettings,
  open({ places }, { fetch: settings }): OpenFeature {
    const responses = responseFolder(`${places.journalFile}.responses`);

    const web: Web = { ...settings, send: newSender(settings.allowPrivate), responses };
    return { context: { web }, close: responses.close };
  },
  toolsets: { fetch: async () => (await tools()).fetchToolset },
  methods: async () => (await tools()).methods,
  library: (context: Context) => ({
    /** As the global `fetch`, and pays if `init` has `maxAmount` and an idempotency key. */
    fetch: async (input: FetchInput, init?: PayingInit) =>
      (await library()).payingFetch(context, input, init),
  }),
  commands: [
    { words: ['fetch', 'purchases'], load: async () => (await import('./commands.js')).fetchCommands },
  ],
  commandGroups: { purchases: 'List purchases, and show what was paid and delivered' },
  sandbox: async (sandbox) => (await import('./sandbox/shop.js')).openShop(sandbox),
} satisfies Feature;
