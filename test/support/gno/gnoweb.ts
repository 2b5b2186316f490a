import { startSite } from './site.js';

export const connectTags = ({ rpc, chainId }) =>
  `<meta name="gnoconnect:rpc" content="${rpc}" /><meta name="gnoconnect:chainid" content="${chainId}" />`;

export const gnowebPage = (chain) => ({
  headers: { 'content-type': 'text/html' },
  body: `<!doctype html><html><head><title>gno.land</title>${connectTags(chain)}</head><body>Home</body></html>`,
});

/** Every page of it names the chain `{ rpc, chainId }`. */
export const startGnoweb = (chain) => startSite(() => gnowebPage(chain));
