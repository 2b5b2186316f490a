import { http } from 'viem';

// The tests' official seller as a child process, so that it shares no thread with a buyer.

// By a computed path, which keeps the untyped seller from the type checker.
const sellerModule = new URL('../../test/support/purchases/seller.js', import.meta.url).href;
const { loseReply, onFirstPayment, startSeller } = await import(sellerModule);

const [url = '', chainId] = process.argv.slice(2);
const rpc = (method: string, ...params: unknown[]) => http(url)({}).request({ method, params });
const seller = await startSeller({ id: `eip155:${chainId}`, chainId: Number(chainId), url, rpc }, {});

process.on('message', () => {
  seller.rule = onFirstPayment(loseReply);
  process.send?.('It will lose its reply to the next payment.');
});
process.send?.({ url: seller.url(), payTo: seller.payTo });
