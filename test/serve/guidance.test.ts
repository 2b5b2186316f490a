import { expect, test } from 'vitest';
import { WaybillError } from '../../src/core/errors.js';
import { instructionsFor } from '../../src/mcp/instructions.js';
import { ALL_TOOLS } from '../../src/operations/catalogue.js';
import { hintedFor, mayUse } from '../../src/tools/connect-tokens.js';

const tokenWith = (terms) => ({ id: '1', name: 'agent', readOnly: false, ...terms });

test.each([{}, { readOnly: true }, { chain: 'eip155:1' }, { chain: 'gno:dev', accountId: 'a' }])(
  'the instructions for a token with %j name no tool that it cannot call',
  async (terms) => {
    const token = tokenWith(terms);
    const usable = ALL_TOOLS.filter((each) => mayUse(token, each));
    const words = (await instructionsFor({ token }, usable)).match(/\w+/g);
    const named = (operations) => [
      ...new Set(operations.map(({ name }) => name).filter((name) => words.includes(name))),
    ];

    expect(named(ALL_TOOLS)).toEqual(named(usable));
    expect(named(usable).length > 0).toBe(!token.readOnly);
  },
);

test('a hint that names such a tool sends a token to the operator', () => {
  const hint = 'Fund it with gno_faucet_fund.';
  const error = new WaybillError('insufficient_funds', { message: 'Too poor.', hint, requestId: 'r' });

  expect(hintedFor(undefined, error).hint).toBe(hint);
  expect(hintedFor(tokenWith(), error).toJSON()).toEqual({
    ...error.toJSON(),
    hint: `${hint} This connect token cannot call gno_faucet_fund, so ask the operator.`,
  });
});
