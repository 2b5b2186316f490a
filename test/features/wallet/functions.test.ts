import { encodeFunctionData, parseAbi } from 'viem';
import { expect, test } from 'vitest';
import { encodeCall, parseFunction } from '../../../src/chains/evm/functions.js';
import { newAddress } from '../../support/chain.js';
import { startCompany } from '../../support/company.js';
import { SIGNED } from '../../support/operator/office.js';
import { initOperator } from '../../support/set-up.js';
import { deployPuller } from '../../support/tokens.js';

const OWNER = '0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045';

test('arguments of every type are encoded as a typed client does, and shown in one spelling', () => {
  const signature =
    'function fill((address maker, uint amount)[] orders, int8 skew, bool all, bytes2 tag, string note, uint8[2] pair)';
  const args = [[[OWNER, 255n]], -128, true, '0xbeef', '[1]', [1, 2]];
  expect(
    encodeCall(parseFunction(signature), [
      `[["${OWNER.toLowerCase()}", "0xff"]]`,
      '-128',
      'true',
      '0xBEEF',
      '[1]',
      '[1,2]',
    ]),
  ).toEqual({
    function: 'fill((address,uint256)[],int8,bool,bytes2,string,uint8[2])',
    args: `[[["${OWNER}","255"]],"-128","true","0xbeef","[1]",["1","2"]]`,
    data: encodeFunctionData({ abi: parseAbi([signature]), args }),
  });
});

test.for([
  ['f(uint8)', ['256'], /in range/],
  ['f(uint256)', ['-1'], /in range/],
  ['f(uint256)', ['1.5'], /base units/],
  ['f(uint256[])', ['[1e30]'], /rounded/],
  ['f(uint256[2])', ['[1]'], /length/],
  ['f(bool)', ['yes'], /true or false/],
  ['f(bytes4)', ['0x12'], /4 bytes/],
  ['f(address)', [OWNER.replace('d8dA', 'd8da')], /checksum/],
  ['f(address)', [], /takes 1 argument/],
  ['f(', [], /not a signature/],
])('%s refuses %j', ([signature, args, message]) => {
  expect(() => encodeCall(parseFunction(signature), args)).toThrow(message);
});

test('a contract is called by name after an allowance, the operator sees the call, and its effect can be read', async () => {
  const { home, chain, token, address, agent } = await startCompany();
  await initOperator(home);
  const [puller, to, server] = [await deployPuller(chain), newAddress(), await agent()];
  const allowance = async () =>
    (await home.run(['allowance', 'show', '--spender', puller.address, '--asset', 'USDC'])).stdout;
  const asked = await home.json(
    ['allowance', 'set', '--spender', puller.address, '--amount', '12.5USDC', '--yes'],
    { exit: 5 },
  );
  await home.json(['requests', 'approve', asked.requestId], SIGNED);
  expect(await allowance()).toBe('12.5 USDC\n');

  const call = {
    type: 'contract_call',
    to: puller.address,
    function: 'pull(address token, address to, uint value)',
    args: [token.address, to, 2_500_000],
  };
  const view = await server.call('simulate_transaction', { operation: call, idempotencyKey: 'pull' });
  expect(view.operation.data).toBe(puller.encode('pull', token.address, to, 2_500_000n));
  const typed = [
    'contract',
    'call',
    puller.address,
    'pull(address,address,uint256)',
    token.address,
    to,
    '2500000',
    '--idempotency-key',
    'pull',
    '--yes',
  ];
  expect(await home.json(typed, { exit: 5 })).toMatchObject({
    requestId: view.requestId,
    deduplicated: true,
  });
  const { stderr, code } = await home.run(['requests', 'approve', view.requestId], SIGNED);
  expect([code, stderr.replace(/ +/g, ' ')]).toEqual([
    0,
    expect.stringContaining(
      `function pull(address,address,uint256)\narguments ["${token.address}","${to}","2500000"]`,
    ),
  ]);

  expect(
    await server.call('read_contract', {
      to: 'USDC',
      function: 'balanceOf(address) returns (uint256)',
      args: [to],
    }),
  ).toMatchObject({ untrustedResult: '2500000' });
  expect((await home.run(['contract', 'read', token.address, 'symbol()(string)'])).stdout).toBe('USDC\n');
  expect(await allowance()).toBe('10 USDC\n');
  for (const operation of [
    { ...call, data: '0x12' },
    { ...call, function: undefined },
    { ...call, args: [token.address, to, 2 ** 60] },
  ])
    expect(await server.refusal('simulate_transaction', { operation, idempotencyKey: 'bad' })).toMatchObject({
      code: 'invalid_arguments',
    });
  for (const input of [
    { to: address, function: 'symbol()' },
    { to: 'USDC', function: 'missing()' },
    { to: 'USDC', function: 'decimals()(string)' },
  ])
    expect(await server.refusal('read_contract', input)).toMatchObject({ code: 'simulation_failed' });
});
