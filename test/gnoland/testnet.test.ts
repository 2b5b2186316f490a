import { expect, test } from 'vitest';
import { startDripFaucet } from '../support/gno/faucets.js';
import { GUESTBOOK, ownNode, startWorld } from './world.js';

test('on a testnet a new key is funded, deploys, pays another and is swept, and the books agree', async () => {
  const faucet = await startDripFaucet({ amount: 10_000_000n, grant: (to, ugnot) => user.fund(to, ugnot) });
  const { agent, home, gnokey, balance } = await startWorld({
    url: await ownNode('test5'),
    chainId: 'test5',
    testnet: { 'faucet-service-url': faucet.url },
  });
  const user = await gnokey();
  const { address } = await agent.call('gno_key_generate');
  const spare = await agent.call('gno_key_generate', { key: 'spare' });
  const realm = { deploy_path: 'guestbook', files: [{ name: 'guestbook.gno', body: GUESTBOOK }] };

  expect(await agent.refusal('gno_addpkg', realm)).toMatchObject({ code: 'insufficient_funds', address });
  expect(await agent.call('gno_faucet_fund')).toMatchObject({ state: 'confirmed', amount_ugnot: 10_000_000 });
  expect(await agent.call('gno_addpkg', realm)).toMatchObject({
    path: `gno.land/r/${address}/guestbook`,
    live: true,
  });
  await agent.call('gno_key_send', { to: 'spare', amount: 500_000 });
  await expect.poll(() => balance(spare.address)).toBe(500_000);
  expect(await agent.refusal('gno_key_delete', { key: 'spare' })).toMatchObject({ code: 'key_has_funds' });

  const before = await balance(address);
  const { swept_ugnot } = await agent.call('gno_key_delete', { key: 'spare', sweep_to: 'default' });
  await expect.poll(() => balance(spare.address)).toBe(0);
  expect(await balance(address)).toBe(before + swept_ugnot);
  expect(await agent.call('gno_key_list')).toEqual({ keys: [{ name: 'default', address }] });
  expect(await home.json(['audit', 'reconcile'])).toMatchObject({ discrepancies: [], checked: 3 });
});
