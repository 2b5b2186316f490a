/** gnomcp is written in Go, whose flags take one dash or two. */
const GO_FLAG =
  /^-(config|audit-path|audit-reads|sessions-path|from-gnoweb|rpc|chain-id|master|indexer-url|help)(=|$)/;

function normaliseFlag(word: string): string[] {
  const flag = GO_FLAG.test(word) ? `-${word}` : word;
  if (flag === '--audit-reads=false') return [];
  return [flag === '--audit-reads=true' ? '--audit-reads' : flag];
}

export const withTwoDashes = (argv: readonly string[]) =>
  argv[0] === 'gno' && /^(-|profile$|audit$|import$)/.test(argv[1] ?? '')
    ? argv.flatMap(normaliseFlag)
    : argv;
