import { isPrintable } from '../../core/text.js';

// EIP-4361.

export interface SignIn {
  domain: string;
  address: string;
  statement?: string;
  uri: string;
  chainId: string;
  nonce: string;
  issuedAt: string;
  expirationTime?: string;
  notBefore?: string;
  requestId?: string;
  resources?: string[];
}

const TIME = String.raw`\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)`;

const GRAMMAR = new RegExp(
  [
    String.raw`^(?:https?://)?(?<domain>[\w.:[\]-]+) wants you to sign in with your Ethereum account:`,
    String.raw`\n(?<address>0x[\da-fA-F]{40})\n\n(?:[^\n]+\n\n|\n)?URI: (?<uri>\S+)\nVersion: 1`,
    String.raw`\nChain ID: (?<chainId>[1-9]\d*)\nNonce: [A-Za-z\d]{8,}\nIssued At: ${TIME}`,
    String.raw`(?:\nExpiration Time: ${TIME})?(?:\nNot Before: ${TIME})?(?:\nRequest ID: \S*)?`,
    String.raw`(?:\nResources:(?<resources>(?:\n- \S+)*))?$`,
  ].join(''),
);

/** The first two lines, which say who signs in where. */
export const signInOpening = (domain: string, address: string): string =>
  `${domain} wants you to sign in with your Ethereum account:\n${address}\n`;

export function signInText(fields: SignIn): string {
  const { domain, address, statement, resources } = fields;
  const named = {
    URI: fields.uri,
    Version: '1',
    'Chain ID': fields.chainId,
    Nonce: fields.nonce,
    'Issued At': fields.issuedAt,
    'Expiration Time': fields.expirationTime,
    'Not Before': fields.notBefore,
    'Request ID': fields.requestId,
  };
  return [
    signInOpening(domain, address),
    statement ? `${statement}\n` : '',
    ...Object.entries(named).flatMap(([name, value]) => (value ? `${name}: ${value}` : [])),
    ...(resources ? ['Resources:', ...resources.map((resource) => `- ${resource}`)] : []),
  ].join('\n');
}

/** Undefined for text that is not a sign-in. `namesOtherSites`: its URI or a resource is not on its domain. */
export function parseSignIn(text: string) {
  const { domain, address = '', chainId = '', uri = '', resources = '' } = GRAMMAR.exec(text)?.groups ?? {};
  if (domain === undefined || !isPrintable(text.replaceAll('\n', ''))) return undefined;
  const isOwn = (url: string) => URL.parse(url)?.host === domain.toLowerCase();
  const namesOtherSites = ![uri, ...resources.split('\n- ').slice(1)].every(isOwn);
  return { domain: domain.toLowerCase(), address, chainId, namesOtherSites };
}
