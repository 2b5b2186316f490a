import { expect } from 'vitest';

/** What an answer holds inside its one envelope, which nothing in it may close or open again. */
export function bodyOf(text) {
  expect(text.match(/<\s*\/?\s*untrusted_content/gi)).toHaveLength(2);
  return /^<untrusted_content [^\n]*>\n(.*)\n<\/untrusted_content>/s.exec(text)[1];
}

/** Follows a tool's cursors to the end, as an agent would, and gives each page's body. */
export async function allPages(agent, name, input) {
  const pages = [];
  let cursor = '';
  do {
    const { isError, text, content } = await agent.attempt(name, { ...input, cursor });
    expect(isError, text).toBe(false);
    pages.push(content[0].resource?.text ?? bodyOf(text));
    cursor = /cursor="([^"]+)"/.exec(content.at(-1).text.split('</untrusted_content>').at(-1))?.[1];
  } while (cursor);
  return pages;
}

export const largest = (pages) => Math.max(...pages.map((page) => Buffer.byteLength(page)));
