import { expect, test } from 'vitest';
import * as z from 'zod';
import { loadToolsets, TOOLSETS } from '../../src/app/toolsets.js';
import { cleanArguments, publishedSchema } from '../../src/tools/arguments.js';
import { approvalOf, startWorld } from '../support/world.js';

const TOOLS = (await loadToolsets(TOOLSETS)).flatMap(({ tools }) => tools);
const listedSchema = ({ listedInput, input }) => publishedSchema(listedInput?.() ?? input);

const File = z.strictObject({ name: z.string(), note: z.string().optional() });
const Input = z.strictObject({
  text: z.string(),
  limit: z.int().default(20),
  file: File.optional(),
  files: z.array(File).optional(),
  words: z.array(z.string().nullable()).optional(),
  either: z.union([z.string(), File]).optional(),
  target: z.union([z.strictObject({ id: z.int() }), File]).optional(),
});

test.for([
  [{ limit: '', file: null, files: '' }, {}],
  [{ text: '', limit: 0 }],
  [{ text: null }],
  [{ unknown: null, constructor: '' }],
  [{ text: '{"name":"a"}', either: '{"name":"a"}' }],
  [{ words: ['', null, '{}'] }],
  [{ file: '{"name":"","note":""}' }, { file: { name: '' } }],
  [{ files: '[{"name":"a","note":null}]' }, { files: [{ name: 'a' }] }],
  [{ files: ['{"name":"a"}'] }, { files: [{ name: 'a' }] }],
  [{ target: '{"id":null,"name":"a"}' }, { target: { name: 'a' } }],
  [{ file: '{"name":', files: 'null', limit: '5' }],
])('%j is read as a model means it, and no further', ([given, read = given]) => {
  expect(cleanArguments(Input, given)).toEqual(read);
});

test('every tool reads a blank optional argument as left out, and keeps a required or unknown one', () => {
  for (const tool of TOOLS) {
    const { properties, required = [] } = listedSchema(tool);
    for (const blank of [null, '']) {
      const blanks = (names) => Object.fromEntries([...names, 'unknown'].map((name) => [name, blank]));
      const cleaned = cleanArguments(tool.input, blanks(Object.keys(properties)));

      expect(cleaned, tool.name).toEqual(blanks(required));
      expect(tool.input.safeParse(cleaned).error.issues, tool.name).toContainEqual(
        expect.objectContaining({ code: 'unrecognized_keys', keys: ['unknown'] }),
      );
    }
  }
});

/** The keywords that every vendor's SDK loads. */
const KEYWORDS = `type description properties required items anyOf enum default pattern
  minLength maxLength minItems maxItems minimum exclusiveMinimum maximum`.split(/\s+/);

const nodesOf = (node) => [
  node,
  ...[...Object.values(node.properties ?? {}), ...(node.anyOf ?? []), node.items ?? []]
    .flat()
    .flatMap(nodesOf),
];

test('every published schema keeps to portable keywords and patterns', () => {
  expect(TOOLS.map(({ name }) => name)).toContain('gno_call');
  for (const tool of TOOLS) {
    for (const node of nodesOf(listedSchema(tool))) {
      expect(KEYWORDS, tool.name).toEqual(expect.arrayContaining(Object.keys(node)));
      expect(node.pattern ?? '', tool.name).not.toMatch(/\\[^dws\W]|\(\?[^:]/);
      expect(JSON.stringify(node), tool.name).not.toContain(`${Number.MAX_SAFE_INTEGER}`);
    }
  }
});

test('a client that fills in every listed field, and sends the operation as text, makes the same payment', async () => {
  const { server, agent, chain, recipient } = await startWorld();
  const { tools } = await server.client.listTools();
  const { properties } = tools.find(({ name }) => name === 'simulate_transaction').inputSchema;
  const plain = agent.input('invoice-1');
  const filled = (blank, changes = {}) => {
    const blanks = (fields) => Object.fromEntries(Object.keys(fields).map((name) => [name, blank]));
    const operation = { ...blanks(properties.operation.properties), ...plain.operation, ...changes };
    return { ...blanks(properties), ...plain, operation: JSON.stringify(operation) };
  };
  const refusal = (changes) => server.refusal('simulate_transaction', filled(null, changes));

  expect(await refusal({ amount: 0.01 })).toMatchObject({ code: 'invalid_amount' });
  expect(await refusal({ amount: null })).toMatchObject({ code: 'invalid_amount' });
  expect(await refusal({ asset: '' })).toMatchObject({ code: 'unsupported_asset' });
  expect((await refusal({ unknown: null })).message).toBe('operation.unknown is not known.');
  expect((await refusal({ spender: recipient })).message).toBe('operation.spender is not known.');
  const simulated = await server.call('simulate_transaction', filled(null));
  for (const retry of [filled(''), plain])
    expect((await server.call('simulate_transaction', retry)).requestId).toBe(simulated.requestId);
  await server.call('execute_transaction', { ...approvalOf(simulated), waitSeconds: null });

  await expect.poll(() => chain.balance(recipient)).toBe(10n ** 16n);
});
