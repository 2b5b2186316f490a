import { HTTP_LIMITS, type HttpLimits } from '../../src/config/http-limits.js';
import { LIMITS } from '../../src/core/limits.js';
import { table } from './markdown.js';

const BOUNDED: Record<keyof typeof LIMITS, string> = {
  messageBytes: 'Bytes in an MCP message, or in a source file that a command is given',
  messageDepth: 'Levels of nesting in an MCP message',
  callsInProgress: 'Tool calls in progress in one server',
  openRequests: 'Open requests in one home',
  openPerCaller: 'Open requests of one caller of a server',
  unsignedPerCaller: 'Unsigned requests of one caller of a server',
  accounts: 'Accounts in one home',
  walletsPerCaller: 'Wallets that one caller of a server may create',
  passkeysPerOperator: 'Passkeys of one operator',
  liveTokens: 'Live connect tokens',
  pendingPerToken: 'Pending requests of one connect token',
  tokenNameChars: "Characters in a connect token's name",
  openPlans: 'Open swap plans in one home (whoever has most unsent then loses their oldest)',
  lookBackAtFirstUse: 'Transactions of an imported key that are read before its first payment on a chain',
  lookBack: 'Outside transactions that are read at a time after that, or by one `waybill account sync`',
  lookBackBlocks: 'Blocks that are searched for them on a node with no old state',
  syncBlocks: 'Blocks that `waybill account sync` reads through on a node with no old state',
  attemptsPerRequest:
    "Signed attempts for one request (the last is kept for a cancel), or sendings of a purchase's payment",
  idempotencyKeyChars: 'Characters in an idempotency key',
  payeeNameChars: "Characters in a payee's name",
  payees: 'Payees in the address book',
  payoutRows: 'Rows in a payout',
  openPayouts: 'Open payouts, past which only the CLI may open another',
  tableFileBytes: 'Bytes in a CSV file of payments or payees',
  labelChars: 'Characters in a label',
  memoChars: 'Characters in a memo or a reason',
  amountChars: 'Characters in an amount',
  chainResultChars: "Characters kept of a gno.land transaction's result, events or cause of failure",
  calldataBytes: 'Bytes of calldata, or of code to deploy, on an EVM chain',
  movementsPerCall: 'Transfers and allowances that are listed for one transaction',
  signedMessageChars: 'Characters in a text or in typed data to sign',
  outsideTextChars: "Characters kept of a node's message or a client's name (the rest is cut)",
  waitSeconds: "Seconds in a tool's `waitSeconds`",
  pageSize: 'Entries on a page of `list_transactions` or `list_accounts`',
  configBytes: 'Bytes in `config.toml` or a file of profiles',
  vaultBytes: 'Bytes in the vault',
  secretBytes: 'Bytes in a secret on stdin, or in a key file',
  journalLineBytes: 'Bytes in a journal line',
  sharedFileBytes: 'Bytes in a file that `memory_search` reads (a larger one is passed over)',
  sharedEntries: 'Files and folders in one shared folder',
  sharedChars: 'Characters of text in one shared folder',
  rpcReplyBytes: "Bytes in a node's reply",
};

const HTTP_BOUNDED: Record<keyof HttpLimits, string> = {
  headerBytes: "Bytes in a request's headers",
  requestMs: 'Milliseconds for a request to arrive',
  connections: 'Open connections',
  sessions: 'Sessions',
  sessionsPerToken: 'Sessions of one token',
  inProgressPerToken: 'Requests in progress for one token',
  requestsPerMinute: 'Requests a minute for one token, unless `--rate-limit` is given',
  relayMs: 'Milliseconds that the relay waits for an answer',
};

function limitsTable<Name extends string>(
  values: Record<Name, number>,
  meanings: Record<Name, string>,
): string {
  const names = Object.keys(values) as Name[];
  return table(
    ['What', 'At most'],
    names.map((name) => [meanings[name], values[name].toLocaleString('en-US')]),
  );
}

export const limits = (): string => limitsTable(LIMITS, BOUNDED);
export const httpLimits = (): string => limitsTable(HTTP_LIMITS, HTTP_BOUNDED);
