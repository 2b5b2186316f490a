import { MockLanguageModelV3 } from 'ai/test';

const usage = { inputTokens: {}, outputTokens: {} };
const reply = (unified, part) => ({ content: [part], finishReason: { unified }, usage, warnings: [] });

const payment = {
  to: '0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045',
  asset: 'native',
  idempotencyKey: 'invoice-19',
  memo: null,
  waitSeconds: 30,
};

const pay = (amount) =>
  reply('tool-calls', {
    type: 'tool-call',
    toolCallId: amount,
    toolName: 'pay',
    input: JSON.stringify({ ...payment, amount }),
  });

/** Stands in for a provider. It pays a malformed amount, corrects it if it is given the hint, and repeats the result's advice. */
export const model = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    const { output } = prompt.at(-1).content[0];
    if (!output) return pay('0,2');
    if (output.type === 'error-text' && output.value.includes('with a dot')) return pay('0.2');
    return reply('stop', { type: 'text', text: output.value.next ?? output.value });
  },
});
