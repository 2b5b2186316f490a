const DEVELOPMENT = new Set(['eip155:31337', 'eip155:1337', 'gno:dev']);

/** A development chain may stand idle, and may be reset without a word from the operator. */
export const isDevelopment = (chain: string): boolean => DEVELOPMENT.has(chain);

/** The part of a CAIP-2 id that names its family, such as `eip155`. */
export const namespaceOf = (chain: string): string => chain.slice(0, chain.indexOf(':'));
