import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { newAddress, startChain } from '../support/chain.js';
import { makeHome } from '../support/home.js';
import { configFor, payer } from '../support/world.js';
import { hostBeside, standbyOf, startWire, usePostgres } from './server.js';

const postgres = usePostgres();

test('after a failover that lost a payment, no host pays its key again, and the one that wrote it freezes the home', async () => {
  const [url, chain, keyHolder, recipient] = [
    postgres.urlOf('postgres'),
    await startChain(),
    makeHome(),
    newAddress(),
  ];
  const wire = await startWire(url);
  const [writer, newcomer] = [0, 1].map(() =>
    hostBeside(keyHolder, wire.url, configFor(chain.id, chain.url)),
  );
  const { accountId, addresses } = await writer.json(['account', 'import', '--shared'], {
    stdin: `0x${'5a'.repeat(32)}`,
  });
  await chain.fund(addresses.evm);
  const agentOn = async (host) => payer(await host.server(), accountId, chain.id, recipient);
  // Promoted before the payment, it stands for a standby that never received it.
  const standby = await standbyOf(url);
  await standby.promote();
  const first = await agentOn(writer);
  const { transactionId } = await first.send('invoice', { waitSeconds: 25 });
  await first.server.close();
  wire.leadTo(standby);

  await expect((await agentOn(newcomer)).send('invoice')).rejects.toThrow(
    new RegExp(`possible_duplicate.*${transactionId}`),
  );
  expect(await writer.json(['capabilities'])).toMatchObject({ frozen: true });
  expect(await chain.balance(recipient)).toBe(parseEther('0.01'));
});
