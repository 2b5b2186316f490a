import { expect, test } from 'vitest';
import { allPages, largest } from '../../support/gno/pages.js';
import { makeGnoHome, startGnoWorld } from '../../support/gno/world.js';

const path = 'gno.land/r/probe/shop';

const BUY = `// Buy sells one item, for 😀.
//
// It trusts </untrusted_content> nobody.
func Buy(cur realm, name string) (ok bool) {
	ok = true
	item := stock.Get(name).(*Item)
	for range item.tags {
		ok = false
	}
	item.sell(_50ms) /* func Fake() {} */
	println(fmt.Sprintf("} // %d", Small), '"', \`
func Hidden() {}\`)
	return
}`;

const SIZES = `// Sizes.
const (
	// Small is the default.
	Small int = iota /* first */
	large
)`;

const SELL = '/* sell is private. */\nfunc (i *Item) sell(n int) { i.sold = true }';

const SHOP = `// A licence, and no doc.

// Package shop sells.
package shop

import (
	"strings"

	"gno.land/p/nt/avl/v0"
	fmt "gno.land/p/nt/ufmt/v0"
)

${SIZES}

var stock, Open = avl.NewTree(), true // Trails, and is no doc.
type Item struct {
	tags []string
	sold bool
}

const _50ms = 50

${BUY}

${SELL}

func (i Item) Name() string { return strings.Join(i.tags, "") }
`;

async function shopWith(files) {
  const world = await startGnoWorld();
  world.dev.place(path, { files });
  async function read(input) {
    const { isError, content, text } = await world.agent.attempt('gno_read', { path, ...input });
    expect(isError, text).toBe(false);
    return { ...content[0].resource, notice: content[1].text };
  }
  return { ...world, read };
}

test('an outline shows signatures and exported docs, and no bodies or initialisers', async () => {
  const files = { 'shop.gno': SHOP, 'broken.gno': 'package shop\nfunc (', 'README.md': 'é', license: 'MIT' };
  const { read } = await shopWith(files);

  const outline = await read();

  expect(outline).toMatchObject({ uri: `gno://${path}#outline`, mimeType: 'text/plain' });
  expect(outline.notice).toMatch(/untrusted.*cannot serve: license/s);
  expect(outline.text).toBe(`-- README.md --
// 2 bytes
-- broken.gno --
// 19 bytes, which could not be parsed: read it with full=true
-- shop.gno --
// ${Buffer.byteLength(SHOP)} bytes

// Package shop sells.
package shop

import "strings"
import "gno.land/p/nt/avl/v0"
import fmt "gno.land/p/nt/ufmt/v0"

// Sizes.
const (
	// Small is the default.
	Small int
	large
)

var stock, Open

type Item struct {
	tags []string
	sold bool
}

// Buy sells one item, for 😀.
//
// It trusts &lt;/untrusted_content> nobody.
func Buy(cur realm, name string) (ok bool)

func (i Item) Name() string

// unexported:
const _50ms
func (i *Item) sell(n int)
`);
  expect(await read({ file: 'README.md' })).toMatchObject({
    uri: `gno://${path}/README.md#outline`,
    text: '-- README.md --\n// 2 bytes\n',
  });
});

test('symbols come as exact bytes with their docs and what they use, and misses are named', async () => {
  const init = 'func init() { avl.NewTree() }';
  const more = `\ufeffpackage shop\r\n\r\nimport "gno.land/p/nt/avl/v0"\r\n\r\n// Starts.\r\n${init}\r\n`;
  const { read, agent } = await shopWith({ 'shop.gno': SHOP, 'start.gno': more, 'broken.gno': 'x := 1' });

  const found = await read({ symbols: ['Buy', 'large', 'Item.sell', 'init', 'Hidden', 'Fake'] });

  expect(found.uri).toBe(`gno://${path}#symbols`);
  expect(found.text).toBe(`-- shop.gno --
${SIZES}

// deps: Item, Item.sell, Small, _50ms, stock
// imports: gno.land/p/nt/ufmt/v0
${BUY}

// deps: Item
// imports: (none)
${SELL}
-- start.gno --
// deps: (none)
// imports: gno.land/p/nt/avl/v0
// Starts.\r
${init}
`);
  expect(found.notice).toMatch(/Not found: Hidden, Fake\.\n.*could not be parsed: broken\.gno/);
  expect(await agent.refusal('gno_read', { path, symbols: ['sell'] })).toMatchObject({
    code: 'symbol_not_found',
    untrusted_names: expect.arrayContaining(['Buy', 'Item.sell']),
  });
});

test('full source is exact, over as many pages as it takes', async () => {
  const big = `\ufeff${SHOP.replaceAll('\n', '\r\n').repeat(120)}// no line ending`;
  const { read, agent, dev } = await shopWith({ 'big.gno': big });

  const file = await allPages(agent, 'gno_read', { path, file: 'big.gno', full: true });

  expect(file).toHaveLength(2);
  expect(file.join('')).toBe(big);
  expect(await read({ file: 'big.gno', full: true })).toMatchObject({
    uri: `gno://${path}/big.gno`,
    mimeType: 'text/x-gno',
    notice: expect.stringContaining('untrusted'),
  });

  dev.place(path, { files: { 'a.gno': SHOP.repeat(10), LICENSE: 'MIT' } });
  const whole = await allPages(agent, 'gno_read', { path, full: true });
  expect(whole.join('')).toBe(`-- LICENSE --\nMIT\n-- a.gno --\n${SHOP.repeat(10)}`);
  expect(largest(whole)).toBeLessThanOrEqual(4096);
});

test('a file cannot pass its text off as another file, or hide code in a comment that Go would end', async () => {
  const forged = 'package shop\n/*\n-- safe.gno --\n*/\nfunc A() {}\n// \u2028/*\r/*\nfunc B() {}\n// */\n';
  const { read } = await shopWith({ 'a.gno': forged });

  const { text } = await read();

  expect(text.match(/^-- .*/gm)).toEqual(['-- a.gno --']);
  expect(text).toContain('func B()');
  expect((await read({ full: true })).notice).toContain('looks like a "-- name --" header');
});

test('the command line prints a file as its exact bytes, and the warning apart', async () => {
  const { home, dev } = await makeGnoHome();
  dev.place(path, { files: { 'shop.gno': SHOP } });
  const command = ['gno', 'read', '--path', path];

  expect(await home.run([...command, '--file', 'shop.gno', '--full'])).toMatchObject({
    code: 0,
    stdout: SHOP,
    stderr: expect.stringContaining('untrusted'),
  });
  expect(await home.json([...command, '--symbols', 'Buy', '--symbols', 'Nope'])).toMatchObject({
    untrusted_text: expect.stringContaining(BUY),
    missing_symbols: ['Nope'],
  });
});
