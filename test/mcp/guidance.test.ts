import { expect, test } from 'vitest';
import { gnoHint } from '../../src/chains/gno/errors.js';
import { WaybillError } from '../../src/core/errors.js';
import { instructionsFor } from '../../src/mcp/instructions.js';
import { hintedFor } from '../../src/mcp/tools.js';
import { mayUse } from '../../src/tools/tool.js';
import { ALL_TOOLS, ALL_TOOLSETS } from '../support/tools.js';

const tokenWith = (terms) => ({ id: '1', name: 'agent', readOnly: false, ...terms });

test.each([{}, { readOnly: true }, { chain: 'eip155:1' }, { chain: 'gno:dev', accountId: 'a' }])(
  'the instructions for a token with %j name no tool that it cannot call',
  async (terms) => {
    const token = tokenWith(terms);
    const usable = ALL_TOOLS.filter((each) => mayUse(token, each));
    const words = (await instructionsFor({ token, gno: { profiles: () => [] } }, ALL_TOOLSETS)).match(/\w+/g);
    const named = (operations) => [
      ...new Set(operations.map(({ name }) => name).filter((name) => words.includes(name))),
    ];

    expect(named(ALL_TOOLS)).toEqual(named(usable));
    expect(named(usable).length > 0).toBe(!token.readOnly);
  },
);

test('a hint that names such a tool sends a token to the operator', () => {
  const hint = 'Fund it with gno_faucet_fund.';
  const error = new WaybillError('insufficient_funds', {
    message: 'Too poor.',
    hint: gnoHint`Fund it with ${'gno_faucet_fund'}.`,
    requestId: 'r',
  });

  expect(hintedFor(ALL_TOOLS, error).hint).toBe(hint);
  expect(
    hintedFor(
      ALL_TOOLS.filter((each) => mayUse(tokenWith(), each)),
      error,
    ).toJSON(),
  ).toEqual({
    ...error.toJSON(),
    hint: `${hint} This connect token cannot call gno_faucet_fund, so ask the operator.`,
  });
});
