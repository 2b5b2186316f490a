import { expect, test } from 'vitest';
import { SIGNED } from '../support/operator/office.js';
import { startServe } from '../support/serve.js';
import { actionHome, approve } from '../support/services/home.js';
import { connectToken } from '../support/tokens-connect.js';
import { startKubo } from './kubo.js';

test("an agent's pin reaches Kubo only once the operator approves it", async () => {
  const kubo = await startKubo();
  const home = await actionHome({ env: { CITRATE_KUBO_API: kubo.url } });
  const { token } = await connectToken(home, 'agent', [], SIGNED);
  const agent = await (await startServe(home)).connect(token);
  const pin = async (cid, exit) => {
    const { requestId: id } = await agent.call('pin_add', { cid });
    expect(await kubo.pins()).not.toContain(cid);
    await approve(home, id, { exit });
    return agent.call('request_status', { id });
  };
  const before = await kubo.pins();
  expect((await agent.call('pins_list')).pins.map(({ cid }) => cid)).toEqual(before.sort());

  const text = 'eleven byte';
  const cid = await kubo.add(text, 'pin=false&cid-version=1');
  const pinned = await pin(cid);
  expect(pinned).toMatchObject({ state: 'approved', result: { pinned: cid, bond: null } });
  expect(await kubo.pins()).toContain(cid);
  expect((await agent.call('pins_list')).pins).toContainEqual({
    cid,
    sizeBytes: text.length,
    bondSalt: null,
    pinState: 'pinned',
    addedAt: expect.toSatisfy((ms) => ms >= pinned.createdMs && ms <= Date.now()),
  });

  const absent = await kubo.add('nobody has this', 'only-hash=true');
  for (const [bad, said] of [
    [absent, /not found/],
    ['NotACid', /invalid/],
  ]) {
    expect(await pin(bad, 1)).toMatchObject({
      state: 'failed',
      lifecycle: { failureCode: 'service_refused', untrustedNodeText: expect.stringMatching(said) },
    });
  }

  for (let index = 0; index < 101; index++) await kubo.add(`file ${index}`, 'pin=true');
  const first = await agent.call('pins_list');
  const second = await agent.call('pins_list', { cursor: first.nextCursor });
  expect(first.pins).toHaveLength(100);
  expect(second.nextCursor).toBeUndefined();
  expect([...first.pins, ...second.pins].map((each) => each.cid)).toEqual((await kubo.pins()).sort());

  await kubo.stop();
  expect(await agent.refusal('pins_list')).toMatchObject({ code: 'service_unavailable' });
  await home.json(['journal', 'verify']);
});
