import { makeHome } from '../home.js';
import { SIGNED } from '../operator/office.js';
import { initOperator } from '../set-up.js';

export const NODE_TOOLS = { args: ['mcp', '--tools', 'node'] };

/** A home with an operator, and no chain or account: an action needs neither. */
export async function actionHome(options) {
  const home = makeHome(options);
  await initOperator(home);
  return home;
}

export const approve = (home, id, { wait = 60, ...options } = {}) =>
  home.json(['requests', 'approve', id, '--wait', `${wait}`], { ...SIGNED, ...options });

export const eventsOf = (home, id) =>
  home
    .entries()
    .filter(({ request }) => request === id)
    .map(({ event }) => event.type);

export const toolNames = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);

/** The options of a process whose clock is ahead. */
export const later = (seconds) => ({
  nodeArgs: ['--import', `data:text/javascript,const {now}=Date;Date.now=()=>now()+${seconds * 1000}`],
});
