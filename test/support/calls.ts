import { expect } from 'vitest';

/** Tool calls through the official client. `results` keeps each as it came. */
export function callsOf(client) {
  const results = [];

  async function attempt(name, input = {}) {
    const result = await client.callTool({ name, arguments: input }, undefined, { timeout: 110_000 });
    results.push(result);
    expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);
    return result.isError ? { error: result.structuredContent } : { value: result.structuredContent };
  }

  return {
    results,
    /** Gives `{ value }` or `{ error }`. */
    attempt,
    async call(name, input) {
      const { value, error } = await attempt(name, input);
      if (error) throw new Error(`${name} failed: ${JSON.stringify(error)}`);
      return value;
    },
    /** The error of a call that must fail. */
    async refusal(name, input) {
      const { value, error } = await attempt(name, input);
      if (value) throw new Error(`${name} succeeded: ${JSON.stringify(value)}`);
      expect(error).toMatchObject({
        code: expect.any(String),
        message: expect.any(String),
        hint: expect.any(String),
      });
      return error;
    },
  };
}
