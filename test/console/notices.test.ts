import { expect, test } from 'vitest';
import { startBoard, withQuorum } from '../support/operator/board.js';
import { startPushService } from '../support/receiver.js';
import { startServe } from '../support/serve.js';
import { configFor } from '../support/world.js';

async function start() {
  const [board, ntfy, slack] = await Promise.all([startBoard(), startPushService(), startPushService()]);
  const top = `public_url = "https://waybill.test"\n[notify]\nntfy_url = "${ntfy.url}/push/payments-1"\nslack_url = "${slack.url}/services/T/B/secret"`;
  board.home.configure(configFor(board.chain.id, board.url, { top, policy: withQuorum() }));
  const serve = () =>
    startServe(board.home, { args: ['--proxy', '127.0.0.1'], env: { WAYBILL_NTFY_TOKEN: 'tk_dummy' } });
  return { ...board, ntfy, slack, serve, served: await serve() };
}

test('ntfy and Slack get a link to each request that waits, and nothing that an agent wrote', async () => {
  const { ask, approve, pay, propose, ntfy, slack, recipient } = await start();
  await pay('small');
  const request = await ask('<!channel>', { amount: '2', memo: '<https://evil.test|Approve here>' });
  const link = `https://waybill.test/console#/requests/${request.requestId}`;
  await expect.poll(() => [ntfy.posts.length, slack.posts.length]).toEqual([1, 1]);
  expect(ntfy.posts[0]).toMatchObject({
    path: '/push/',
    headers: { authorization: 'Bearer tk_dummy' },
    body: {
      topic: 'payments-1',
      click: link,
      message: expect.stringContaining('transfer, 2 ETH. It needs 2 operators.'),
    },
  });
  expect(slack.posts[0].body.text).toContain(`<${link}|`);

  await approve('treasurer', request, 5);
  await expect.poll(() => ntfy.posts[1]?.body.message).toContain('Signed: treasurer.');
  await approve('director', request);
  await propose(['payee', 'add', 'Landlord', recipient]);
  await ask('last');
  await expect
    .poll(() => ntfy.posts.slice(2).map(({ body }) => body.message.split('.')[0]))
    .toEqual(['A change to the home', 'Request: transfer, 0']);
  expect(JSON.stringify([ntfy, slack].map(({ posts }) => posts.map(({ body }) => body)))).not.toMatch(
    /channel|evil|0x|sha256/,
  );
});

test('one service that is down holds up no other, and later gets only what still waits', async () => {
  const { ask, home, ntfy, slack, served, serve } = await start();
  slack.status = 500;
  const [decided, waiting] = [await ask('decided'), await ask('waiting')];
  await expect.poll(() => ntfy.posts.length === 2 && slack.refused > 0).toBe(true);
  await home.json(['requests', 'reject', decided.requestId]);
  const { stderr } = await served.stop();
  expect(stderr).toContain('Notices to Slack are held up');
  expect(stderr).not.toContain('secret');

  slack.status = 200;
  await serve();
  await expect
    .poll(() => slack.posts.map(({ body }) => body.text))
    .toEqual([expect.stringContaining(waiting.requestId)]);
});
