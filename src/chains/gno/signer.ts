/** A session has its own sequence, and is looked up under the account that it acts for. So its lane names both. */
export const sessionSigner = (master: string, session: string): string => `${master}/${session}`;

/** `owner` is the account that calls and pays. */
export function partsOf(signer: string): { owner: string; session: string | undefined } {
  const [owner = '', session] = signer.split('/');
  return { owner, session };
}
