import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { checkNodes } from '../../app/maintenance/doctor/nodes.js';
import { CONFIG_SCHEMA, settingsFrom } from '../../app/product.js';
import { namesOf } from '../../chains/evm/config.js';
import { CHAIN_NAMES, Chain } from '../../chains/names.js';
import { parseConfig } from '../../config/config-file.js';
import { type ConfigFile, RpcUrl } from '../../config/schema.js';
import { chainIdOf } from '../../config/tokens.js';
import { invalidArgument, WaybillError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import type { Cli } from '../../tools/commands/cli.js';
import { flag } from '../../tools/commands/command.js';
import { parseInput } from '../../tools/tool.js';
import { configText } from './config-text.js';
import { amountsIn, limitsOf, usualPerDay } from './limits.js';

const EvmChain = Chain.refine((id) => /^eip155:[1-9]\d{0,14}$/.test(id), 'is not an EVM chain');
const Amounts = z.array(z.string().max(128)).max(LIMITS.movementsPerCall).optional();

export const Answers = z.strictObject({
  chain: EvmChain.optional().describe(`An id such as eip155:100, or one of: ${CHAIN_NAMES.join(', ')}.`),
  rpcUrl: RpcUrl.optional().describe(
    "A node of that chain. Arguments show in the shell's history, so type one that holds a key at the prompt.",
  ),
  perDay: Amounts.describe(
    'The most that an account may pay in 24 hours, such as 200USDC. Other assets are refused. Default: 100USDC, or a little of the coin.',
  ),
  askAbove: Amounts.describe('A larger payment waits for the operator, such as 50USDC.'),
  unlimited: flag('Write no policy, so that an agent may spend everything.'),
});
type Answers = z.infer<typeof Answers>;

const settingsFor = (chain: string, url: string) =>
  settingsFrom({ chains: { [chain]: { rpc_url: { url } } } }, {});

const infoFor = (chain: string) => namesOf({ chainId: chainIdOf(chain) });

/** Makes a payment's calls, and returns what the node lacks. */
async function checkNode(chain: string, url: string): Promise<string[]> {
  const findings = await checkNodes(settingsFor(chain, url), [], []);
  const failure = findings.find(({ status }) => status === 'failed');
  if (!failure) return findings.map(({ message, hint }) => `${message} ${hint ?? ''}`.trim());
  throw new WaybillError(failure.code ?? 'chain_unreachable', {
    message: failure.message,
    hint: `Nothing was written. ${failure.hint}`,
  });
}

/** Asks for what the flags leave out, checks the node, and gives the text of config.toml. It writes nothing. */
export async function planConfig({ terminal, home }: Cli, given: Answers) {
  const { isInteractive } = terminal;
  if (!isInteractive && !(given.chain && given.rpcUrl))
    throw invalidArgument('stdin is not a terminal, so --chain and --rpc-url are needed.', 'See --help.');
  const chainOf = (text: string) => parseInput(EvmChain, text, () => 'That');
  const chain =
    given.chain ?? chainOf(await terminal.ask('Chain, such as base, ethereum or base-sepolia:', chainOf));
  const info = infoFor(chain);

  let findings: string[] = [];
  const check = async (url: string) => {
    findings = await checkNode(
      chain,
      parseInput(RpcUrl, url, () => 'That'),
    );
    return url;
  };
  const url = await (given.rpcUrl ? check(given.rpcUrl) : terminal.ask(`RPC URL of ${info.name}:`, check));
  terminal.err(findings);

  async function chooseLimits() {
    const typed = async (question: string, check: (amounts: string[]) => unknown, suggestion?: string) =>
      amountsIn(
        isInteractive
          ? await terminal.ask(question, (line) => check(amountsIn(line)), suggestion)
          : (suggestion ?? ''),
      );
    const perDay =
      given.perDay ??
      (await typed(
        'Daily limit of each account, in each asset that agents may pay in:',
        (each) => limitsOf(info, each, []),
        usualPerDay(info),
      ));
    const askAbove =
      given.askAbove ??
      (await typed('Ask you about a payment above (empty for never):', (each) =>
        limitsOf(info, perDay, each),
      ));
    return limitsOf(info, perDay, askAbove);
  }

  const text = configText(info, new URL(url).href, given.unlimited ? undefined : await chooseLimits());
  return { text, settings: settingsFrom(parseConfig(text, home.places.configFile, CONFIG_SCHEMA), home.env) };
}

/** A script must not take it that limits are in force which an existing config.toml does not have. */
export function assertAgrees(
  config: ConfigFile,
  { chain, rpcUrl, perDay, askAbove, unlimited }: Answers,
  file: string,
) {
  const id = chain ?? Object.keys(config.chains ?? {})[0] ?? '';
  const [section, rules] = [config.chains?.[id], config.policy?.chains[id]];
  const hasLimits = () =>
    section &&
    isDeepStrictEqual(
      limitsOf(infoFor(id), perDay ?? [usualPerDay(infoFor(id))], askAbove ?? []),
      rules?.assets,
    );
  const differs =
    (chain && !section) ||
    (rpcUrl && new URL(rpcUrl).href !== new URL(section?.rpc_url?.url ?? 'none:').href) ||
    (unlimited ? config.policy : (perDay || askAbove) && !hasLimits());
  if (!differs) return;
  throw new WaybillError('file_exists', {
    message: `${file} already has other settings than these, and was not changed.`,
    hint: 'Edit it, and run `waybill policy apply`. Or set WAYBILL_HOME to make another home.',
  });
}
