import { evmDriver } from '../../src/chains/evm/driver.js';
import { rulesFor } from '../../src/chains/evm/rules.js';
import { STABLECOINS } from '../../src/chains/evm/stablecoins.js';
import { httpTransport } from '../../src/chains/rpc/transport.js';
import { systemClock } from '../../src/core/clock.js';
import { LIMITS } from '../../src/core/limits.js';
import { depthsOf } from '../../src/policy/depths.js';
import { OPEN_POLICY } from '../../src/policy/policy.js';
import { code, table } from './markdown.js';

const KNOWN_CHAINS = [1, 11155111, 56, 97, 999, 998, 42161, 421614, 8453, 84532, 40204, 31337, 1337];
const UNKNOWN_CHAIN = Number.MAX_SAFE_INTEGER;

export function chainDefaults(): string {
  const rows = [...KNOWN_CHAINS, UNKNOWN_CHAIN].map((chainId) => {
    const { info } = evmDriver({ chainId, rpcUrls: [], rpcTimeoutMs: 0 }, systemClock, httpTransport);
    return [
      chainId === UNKNOWN_CHAIN ? 'any other' : code(info.id),
      info.name,
      info.native.symbol,
      `${depthsOf(OPEN_POLICY, info.id).finalDepth ?? 'the `finalized` tag'}`,
      `${info.sendWindow}`,
      `${info.bumpAfterBlocks}`,
    ];
  });
  return table(
    ['Chain', 'Name', '`native_symbol`', '`final_depth`', '`send_window`', '`bump_after_blocks`'],
    rows,
  );
}

const BOUNDED: Record<keyof typeof LIMITS, string> = {
  messageBytes: 'Bytes in an MCP message, or in a source file that a command is given',
  messageDepth: 'Levels of nesting in an MCP message',
  callsInProgress: 'Tool calls in progress in one server',
  openRequests: 'Open requests in one home',
  liveTokens: 'Live connect tokens',
  pendingPerToken: 'Pending requests of one connect token',
  tokenNameChars: "Characters in a connect token's name",
  openPlans: 'Open swap plans in one home (whoever has most unsent then loses their oldest)',
  attemptsPerRequest: 'Signed attempts for one request (the last is kept for a cancel)',
  idempotencyKeyChars: 'Characters in an idempotency key',
  labelChars: 'Characters in a label',
  memoChars: 'Characters in a memo or a reason',
  amountChars: 'Characters in an amount',
  chainResultChars: "Characters kept of a gno.land transaction's result, events or cause of failure",
  calldataBytes: 'Bytes of calldata, or of code to deploy, on an EVM chain',
  movementsPerCall: 'Transfers and allowances that are listed for one transaction',
  outsideTextChars: "Characters kept of a node's message or a client's name (the rest is cut)",
  waitSeconds: "Seconds in a tool's `waitSeconds`",
  pageSize: 'Requests on a page of `list_transactions`',
  configBytes: 'Bytes in `config.toml` or a file of profiles',
  secretBytes: 'Bytes in a secret on stdin, or in a key file',
  journalLineBytes: 'Bytes in a journal line',
  sharedFileBytes: 'Bytes in a file that `memory_search` reads (a larger one is passed over)',
  sharedEntries: 'Files and folders in one shared folder',
  sharedChars: 'Characters of text in one shared folder',
  rpcReplyBytes: "Bytes in a node's reply",
};

export function limits(): string {
  const names = Object.keys(LIMITS) as (keyof typeof LIMITS)[];
  return table(
    ['What', 'At most'],
    names.map((name) => [BOUNDED[name], LIMITS[name].toLocaleString('en-US')]),
  );
}

export const stablecoins = (): string =>
  table(
    ['Chain', 'Name', 'Address', 'Decimals'],
    Object.entries(STABLECOINS).flatMap(([chainId, coins]) =>
      coins.map(({ name, address, decimals }) => [
        rulesFor(Number(chainId)).name,
        name,
        code(address),
        `${decimals}`,
      ]),
    ),
  );
