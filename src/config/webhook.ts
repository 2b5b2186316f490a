import { namesLoopback } from '../util/addresses.js';
import { type Env, invalidConfig } from './invalid.js';
import type { ConfigFile } from './schema.js';

const SECRET = /^whsec_([A-Za-z0-9+/]+={0,2})$/;
const MIN_KEY_BYTES = 24;

export interface WebhookSettings {
  url: URL;
  /** Two while the secret is being changed. */
  keys: Uint8Array[];
  /** Whether to scan for payments that come in, and tell of each. */
  incoming: boolean;
}

/** Only `waybill serve` calls the webhook, so only it needs the secret. */
export function webhookSettings(given: ConfigFile['webhook'], env: Env): WebhookSettings | undefined {
  const secret = env.WAYBILL_WEBHOOK_SECRET?.trim();
  if (given === undefined) {
    if (!secret) return undefined;
    throw invalidConfig(
      'WAYBILL_WEBHOOK_SECRET is set, and config.toml names no webhook.',
      'Add `url` under [webhook], or unset the variable.',
    );
  }
  const url = new URL(given.url);
  if (url.protocol !== 'https:' && !namesLoopback(url))
    throw invalidConfig('webhook.url would carry payments in clear.', 'Use https, or a loopback address.');
  const keys = (secret ?? '')
    .split(/[\s,]+/)
    .map((each) => Buffer.from(SECRET.exec(each)?.[1] ?? '', 'base64'));
  if (keys.every((key) => key.length >= MIN_KEY_BYTES))
    return { url, keys, incoming: given.incoming === true };
  throw invalidConfig(
    `The webhook needs WAYBILL_WEBHOOK_SECRET: "whsec_" and the base64 of at least ${MIN_KEY_BYTES} bytes.`,
    'Make one with: echo "whsec_$(openssl rand -base64 32)"',
  );
}
