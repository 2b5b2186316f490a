import { startSite } from '../gno/site.js';

/**
 * A provider in front of a node. `refuse(calls, headers, forward)` may give a reply in place of the node's.
 * `batches` holds the size of every request.
 */
export async function startProvider(target, refuse = () => undefined) {
  const forward = async (calls) => {
    const headers = { 'content-type': 'application/json' };
    return (await fetch(target, { method: 'POST', headers, body: JSON.stringify(calls) })).json();
  };
  const batches = [];
  const site = await startSite(async ({ body }, headers) => {
    const asked = JSON.parse(body);
    batches.push([asked].flat().length);
    return (await refuse(asked, headers, forward)) ?? { body: await forward(asked) };
  });
  return Object.assign(site, { batches });
}
