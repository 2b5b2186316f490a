/** Every bound on input and on queues. All are well above real use, and input past one is refused at once. */
export const LIMITS = {
  messageBytes: 1024 * 1024,
  messageDepth: 32,
  callsInProgress: 10_000,
  openRequests: 10_000,
  attemptsPerRequest: 32,
  idempotencyKeyChars: 256,
  labelChars: 128,
  memoChars: 1024,
  amountChars: 100,
  outsideTextChars: 200,
  waitSeconds: 45,
  pageSize: 100,
  configBytes: 1024 * 1024,
  stdinBytes: 16 * 1024,
  journalLineBytes: 8 * 1024 * 1024,
  rpcReplyBytes: 64 * 1024 * 1024,
} as const;
