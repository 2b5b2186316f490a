import { z } from 'zod';
import { Origins, SettingSeconds } from '../../config/schema.js';
import { defineSettings } from '../../config/settings.js';
import { LONGEST_AUTHORIZATION_SECONDS } from '../../core/message.js';

export interface FetchSettings {
  /** Origins that may be private, or plain HTTP. */
  allowPrivate: readonly string[];
  timeoutMs: number;
  maxBytes: number;
}

export const fetchSettings = defineSettings({
  tables: {
    fetch: z
      .strictObject({
        allow_private: Origins.optional(),
        timeout_seconds: SettingSeconds.max(LONGEST_AUTHORIZATION_SECONDS).optional(),
        max_response_mib: z.number().positive().max(64).optional(),
      })
      .optional(),
  },
  read({ fetch: { allow_private = [], timeout_seconds = 30, max_response_mib = 8 } = {} }) {
    const maxBytes = Math.ceil(max_response_mib * 2 ** 20);
    return { fetch: { allowPrivate: allow_private, timeoutMs: Math.ceil(timeout_seconds * 1000), maxBytes } };
  },
});

declare module '../../config/settings.js' {
  interface Settings {
    fetch: FetchSettings;
  }
}
