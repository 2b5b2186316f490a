import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { inject, onTestFinished } from 'vitest';
import { startSite } from '../support/gno/site.js';
import { gnoAgent } from '../support/gno/world.js';
import { makeHome } from '../support/home.js';
import { startGnokey } from './gnokey.js';
import { post, rpc, startGnoland } from './node.js';

export const GUESTBOOK = `// Package guestbook keeps notes.
package guestbook

import "strings"

var (
	notes  []string
	signer string
	closed bool
	effort int
)

// Sign adds a note, and returns how many there are.
func Sign(cur realm, note string) int {
	if closed {
		panic("the book is closed")
	}
	for i := 0; i < effort; i++ {
	}
	notes = append(notes, note)
	signer = cur.Previous().Address().String()
	return len(notes)
}

func Close(cur realm) { closed = true }

func Burden(cur realm, loops int) { effort = loops }

func Render(path string) string { return strings.Join(notes, "\\n") }
`;

export const newRealmPath = () => `gno.land/r/t${randomBytes(6).toString('hex')}/guestbook`;

/** A node for one test alone. */
export async function ownNode(chainId, params) {
  const { url, stop } = await startGnoland(chainId, { params });
  onTestFinished(stop);
  return url;
}

const pass = (forward) => forward();

/** Passes requests on to `relay.target`. */
async function startRelay(target) {
  let onBroadcast = pass;
  let onSignedSimulation = pass;
  const relay = await startSite(({ body }) => {
    const forward = () => post(relay.target, body).catch(() => 'hang up');
    const tx = [JSON.parse(body)].flat().find(({ params }) => params.path === '.app/simulate')?.params.data;
    if (tx && !Buffer.from(tx, 'base64').includes(Buffer.alloc(64))) return onSignedSimulation(forward, tx);
    return body.includes('"broadcast_tx_sync"') ? onBroadcast(forward) : forward();
  });
  /** Gives every broadcast to `act(forward)`, which returns the reply. With no `act`, they pass again. */
  const broadcasts = (act = pass) => {
    onBroadcast = act;
  };
  return Object.assign(relay, {
    target,
    broadcasts,
    /** Gives each simulation that has a real signature to `act(forward, tx)`, which returns the reply. */
    signedSimulations(act) {
      onSignedSimulation = act;
    },
    /** Does `work` between the next write's signing and its arrival at the node. */
    beforeArrival(work) {
      broadcasts((forward) => {
        const done = work();
        broadcasts((resend) => done.then(resend));
        return done.then(forward);
      });
    },
  });
}

/** A server whose built-in profiles both lead to a real node, through a relay. `local` is `dev`, and `testnet` is test5. */
export async function startWorld({ url = inject('gnoland'), chainId = 'dev', testnet, config } = {}) {
  const relay = await startRelay(url);
  const home = makeHome({ config });
  home.env.GNOMCP_CONFIG = join(home.root, 'nodes.toml');
  writeFileSync(
    home.env.GNOMCP_CONFIG,
    stringify({
      local: { 'rpc-url': relay.url, 'chain-id': 'dev' },
      testnet: { 'rpc-url': relay.url, 'chain-id': 'test5', ...testnet },
    }),
  );
  const newAgent = async () => gnoAgent(await home.server({ args: ['gno'] }));
  const agent = await newAgent();

  // The tests check what happened by asking the node itself.
  async function query(path, data = '') {
    const { response } = await rpc(relay.target, 'abci_query', { path, data: btoa(data) });
    return Buffer.from(response.ResponseBase.Data ?? '', 'base64').toString();
  }
  return {
    home,
    relay,
    agent,
    newAgent,
    query,
    gnokey: () => startGnokey(url, chainId),
    balance: async (address) =>
      Number.parseInt(JSON.parse(await query(`bank/balances/${address}`)) || '0', 10),
    notes: async (realm) => (await query('vm/qrender', `${realm}:`)).split('\n').filter(Boolean),
    async deploy(realm = newRealmPath()) {
      await agent.call('gno_addpkg', {
        deploy_path: realm,
        files: [{ name: 'guestbook.gno', body: GUESTBOOK }],
      });
      return realm;
    },
  };
}

export const signing = (realm, note, more) => ({ realm, func: 'Sign', args: [note], ...more });
