import type { Profile } from '../profiles/profile.js';

/** The gnoweb page of a package, if the profile names a site or its RPC host implies one. */
export function gnowebLink({ gnowebUrl, rpcUrl }: Profile, packagePath: string): string | undefined {
  const site = gnowebUrl ?? (rpcUrl.includes('://rpc.') ? rpcUrl.replace('://rpc.', '://') : undefined);
  if (!site) return undefined;
  // A credential before the host or in the query is left behind.
  const { origin, pathname } = new URL(site);
  return origin + pathname.replace(/\/$/, '') + packagePath.replace(/^gno\.land/, '');
}
