import { createHmac } from 'node:crypto';
import type { WebhookSettings } from '../../config/webhook.js';
import type { Receiver } from './receiver.js';

/** A program's receiver, which gets every notice, signed as Standard Webhooks describes. */
export const webhookReceiver = ({ url, keys, incoming }: WebhookSettings): Receiver => ({
  name: 'webhook',
  incoming,
  async postFor({ id, type, timestamp, data }, page, nowMs) {
    const json = { version: 1, type, timestamp, data: { ...data, url: page } };
    const sentAt = Math.floor(nowMs / 1000);
    const sign = (key: Uint8Array) =>
      createHmac('sha256', key)
        .update(`${id}.${sentAt}.${JSON.stringify(json)}`)
        .digest('base64');
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': `${sentAt}`,
      'webhook-signature': keys.map((key) => `v1,${sign(key)}`).join(' '),
    };
    return { url, json, headers };
  },
});
