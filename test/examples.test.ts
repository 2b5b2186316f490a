import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { forPeople } from '../src/cli/phrasing.js';
import { WAITS } from '../src/operations/advice.js';
import { loadToolsets } from '../src/operations/toolsets.js';
import { newAddress, startChain } from './support/chain.js';
import { makeHome } from './support/home.js';
import { blocksOf, fill, follow, startDev } from './support/manual.js';
import { startParaswap } from './support/paraswap.js';
import { COIN, deployRouter, deployToken } from './support/tokens.js';
import { configFor, startWorld } from './support/world.js';

const TOOLS = (await loadToolsets(['wallet', 'requests'])).operations.map(({ name }) => name);
const FOR_AGENTS = new RegExp([...TOOLS, 'native asset units', 'waitSeconds', 'expiresAt'].join('|'));

test('getting started can be followed from top to bottom, and never speaks to its reader as to an agent', async () => {
  // `npm run test:gno` follows the whole page.
  const blocks = blocksOf('docs/getting-started.md').filter(({ heading }) => !heading.includes('realm'));

  const printed = await follow(blocks, await startDev(makeHome()));

  expect(printed).not.toMatch(FOR_AGENTS);
});

test("the commands that open the pages on tokens and swaps move what they say, in the coin's own name", async () => {
  const chain = await startChain();
  const [usdc, other, router] = [
    await deployToken(chain),
    await deployToken(chain),
    await deployRouter(chain),
  ];
  await router.setRate(usdc, COIN, '0.001');
  const api = await startParaswap(chain);
  const settings = `tokens = { USDC = "${usdc.address}" }`;
  const home = makeHome({ config: configFor(chain.id, chain.url, { settings }) + api.config });
  const { addresses } = await home.json(['account', 'import', '--label', 'reader'], {
    stdin: `0x${'5a'.repeat(32)}`,
  });
  await chain.fund(addresses.evm);
  for (const token of [usdc, other]) await token.mint(addresses.evm, '1000');
  const values = { address: newAddress(), 'token-address': other.address };

  const blocks = [...blocksOf('docs/tokens.md'), ...blocksOf('docs/swaps.md', 'Swaps from an account')];
  const printed = await follow(blocks, { cwd: home.root, env: home.env, values });

  expect(await other.balanceOf(values.address)).toBe(other.units('12.5'));
  expect(await usdc.balanceOf(addresses.evm)).toBe(usdc.units('787.5'));
  expect(printed).toMatch(/^does .* ETH/m);
  expect(printed).not.toMatch(FOR_AGENTS);
});

test("the wallet page's calls give its result", async () => {
  const { server, accountId } = await startWorld();
  const [simulation, execution, result] = blocksOf('docs/wallet.md').map(({ body }) => body);

  const { preflight } = await server.call(
    'simulate_transaction',
    JSON.parse(fill(simulation, { accountId })),
  );
  const paid = await server.call('execute_transaction', JSON.parse(fill(execution, preflight)));

  expect(paid).toMatchObject(JSON.parse(result));
});

test('the wallet page has a row for every default tool, and no other', () => {
  const firstCells = readFileSync('docs/wallet.md', 'utf8').match(/^\| `[^|]*/gm);
  expect(
    firstCells
      .join()
      .match(/\w+_\w+/g)
      .sort(),
  ).toEqual([...TOOLS].sort());
});

test('the files that the contributing page names exist', () => {
  const paths = readFileSync('docs/contributing.md', 'utf8').match(/(?<=`)(src|test)\/[\w/-]+\.ts/g);
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});

test.each(Object.entries(WAITS))('at a terminal, the advice on `%s` names no tool', (_reason, [, next]) => {
  expect(forPeople(next)).not.toMatch(FOR_AGENTS);
});
