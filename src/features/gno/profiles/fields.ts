import * as z from 'zod';
import { isGnoAddress } from '../../../chains/gno/address.js';
import { WaybillError } from '../../../core/errors.js';
import { scrub } from '../../../core/text.js';
import { parseGoDuration } from './duration.js';

const PLAIN_URL = /^https?:\/\/[A-Za-z0-9.-]+(:\d+)?(\/[\w./-]*)?$/;
const URL_CHARS = 256;

const PLAIN_URL_RULE = `an http or https URL of up to ${URL_CHARS} characters with no credentials, query or IPv6 address`;

/** gnomcp's rule for a URL that will be printed in a command. */
export const isPlainUrl = (text: string): boolean =>
  text.length <= URL_CHARS && PLAIN_URL.test(text) && URL.canParse(text);

const isWebUrl = (text: string): boolean => /^https?:\/\/[!-~]+$/i.test(text) && URL.canParse(text);
const isCoin = (text: string): boolean => /^\d+[a-z]+$/.test(text);
const isLifetime = (text: string): boolean => (parseGoDuration(text) ?? 0) > 0;

const URL_CODES = {
  RPC: 'invalid_rpc_url',
  indexer: 'invalid_indexer_url',
  faucet: 'invalid_config',
} as const;

export function assertPlainUrl(text: string | undefined, of: keyof typeof URL_CODES): void {
  if (text === undefined || isPlainUrl(text)) return;
  throw new WaybillError(URL_CODES[of], {
    message: `The ${of} URL is malformed.`,
    hint: `Give ${PLAIN_URL_RULE}.`,
  });
}

const RESERVED_NAMES = ['default', 'local', 'testnet'];

export function assertNewProfileName(name: string): void {
  if (!/^[a-z0-9][a-z0-9_-]{0,63}$/.test(name)) {
    throw new WaybillError('invalid_profile_name', {
      message: "The profile's name is malformed.",
      hint: 'Use up to 64 lower-case letters, digits, hyphens and underscores, starting with a letter or digit.',
      name: scrub(name),
    });
  }
  if (RESERVED_NAMES.includes(name)) {
    throw new WaybillError('profile_reserved', {
      message: `The name "${name}" is reserved.`,
      hint: 'Choose another.',
      name,
    });
  }
}

/** gnomcp takes an empty string for a field that is not set. */
const optionalText = (isValid: (text: string) => boolean, rule: string) =>
  z
    .string()
    .refine((text) => text === '' || isValid(text), rule)
    .transform((text) => text || undefined)
    .optional();

const WebUrl = optionalText(isWebUrl, 'is not an http or https URL');

const Entry = z
  .strictObject({
    'rpc-url': z.string().refine(isPlainUrl, `is not ${PLAIN_URL_RULE}`),
    'chain-id': z.string(),
    'master-address': optionalText(isGnoAddress, 'is not a gno.land address'),
    'tx-indexer-url': WebUrl,
    'faucet-url': WebUrl,
    'faucet-service-url': WebUrl,
    'gnoweb-url': WebUrl,
    'default-spend-limit': optionalText(isCoin, 'is not coins, such as "100000ugnot"'),
    'default-expires-in': optionalText(isLifetime, 'is not a positive duration, such as "90m" or "48h"'),
    'bypass-hard-limits': z.boolean().optional(),
    sunset: z.boolean().optional(),
  })
  .refine((entry) => !entry['bypass-hard-limits'] || entry['master-address'], {
    path: ['bypass-hard-limits'],
    message: 'needs a master-address',
  });
export type Entry = z.output<typeof Entry>;

// Looser than the rule for a new name, as gnomcp checks none in a file. The model sees names, so they must not hold a prompt.
const NameInFile = z
  .string()
  .regex(/^[\w.-]{1,64}$/, 'is not a name of up to 64 letters, digits, ".", "-" and "_"');

export const ProfilesFile = z.record(NameInFile, Entry);
