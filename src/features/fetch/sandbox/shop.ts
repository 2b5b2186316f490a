import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hexToNumber, slice } from 'viem/utils';
import { z } from 'zod';
import { CHAIN, type Sandbox, type SandboxExtra } from '../../../tools/sandbox.js';
import { fromBase64, toBase64 } from '../offers/offer.js';

const TOKEN = '0x2222222222222222222222222222222222222222';
const [DOLLARS, UNIT, PRICE] = [100n, 10n ** 6n, '10000'];
const FORECAST = JSON.stringify({ forecast: 'Dry at first, with rain by evening.' });

const Payment = z.object({
  payload: z.object({
    signature: z.templateLiteral(['0x', z.string().length(130)]),
    authorization: z.record(z.string(), z.string()),
  }),
});

/** Puts a practice dollar on the sandbox's chain, and sells one resource for it by x402. */
export async function openShop(sandbox: Sandbox): Promise<SandboxExtra> {
  const token = await sandbox.place('PracticeDollar', TOKEN);
  const [, payTo] = (await sandbox.anvil.rpc('eth_accounts')) as string[];
  const extra = { name: 'Practice Dollar', version: '1' };
  const terms = {
    scheme: 'exact',
    network: CHAIN,
    amount: PRICE,
    asset: TOKEN,
    payTo,
    maxTimeoutSeconds: 60,
    extra,
  };

  /** The token checks the signature against the shop's own price and address. */
  async function settle(header: unknown): Promise<string> {
    const { signature, authorization } = Payment.parse(fromBase64(header)).payload;
    const { from, validAfter, validBefore, nonce } = authorization;
    const [r, s, v] = [slice(signature, 0, 32), slice(signature, 32, 64), hexToNumber(slice(signature, 64))];
    return token.send(
      'transferWithAuthorization',
      from,
      payTo,
      PRICE,
      validAfter,
      validBefore,
      nonce,
      v,
      r,
      s,
    );
  }

  const server = createServer(async ({ headers, url: path }, response) => {
    if (path !== '/forecast') return response.writeHead(404).end();
    const transaction = await settle(headers['payment-signature']).catch(() => undefined);
    if (!transaction)
      return response
        .writeHead(402, {
          'payment-required': toBase64({ x402Version: 2, resource: { url }, accepts: [terms] }),
        })
        .end();
    const receipt = toBase64({ success: true, transaction, network: CHAIN });
    return response
      .writeHead(200, { 'content-type': 'application/json', 'payment-response': receipt })
      .end(FORECAST);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const url = `${origin}/forecast`;
  sandbox.configure({ tokens: { USDC: TOKEN }, tables: ['[fetch]', `allow_private = ["${origin}"]`] });
  return {
    toolsets: ['fetch'],
    exports: { FORECAST_URL: url },
    async equip(account) {
      await token.send('mint', account, DOLLARS * UNIT);
      return [`It also holds ${DOLLARS} practice USDC, and ${url} sells a forecast for 0.01 of them.`];
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
