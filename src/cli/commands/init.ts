import { mainAddress } from '../../core/account.js';
import { invalidArgument, WaybillError } from '../../core/errors.js';
import { adoptPolicy, policyAtStart } from '../../engine/index.js';
import type { Policy } from '../../policy/policy.js';
import { wallets } from '../../queries/accounts-view.js';
import { policyView } from '../../queries/limits-view.js';
import { createAccount } from '../../tools/accounts.js';
import type { Cli } from '../../tools/commands/cli.js';
import { defineCommand } from '../../tools/commands/command.js';
import { fields } from '../../tools/commands/render.js';
import { parseInput } from '../../tools/tool.js';
import { writePrivateFile } from '../../util/files.js';
import { Answers, assertAgrees, planConfig } from '../init/plan.js';
import { policyLines } from '../render-policy.js';
import { CLIENTS } from '../setup/clients.js';
import { foundOperator, KEEP_THE_CODE, newKey } from './operator.js';
import { setup, unlimitedChains } from './setup.js';

const CLIENT_NAMES = Object.keys(CLIENTS).join(', ');

async function offerClient(cli: Cli): Promise<void> {
  const choose = (client: string) => parseInput(setup.input, { client, write: true }, () => 'That');
  const client = await cli.terminal.ask(
    `Register with an MCP client (${CLIENT_NAMES}; empty for none):`,
    (name) => name && choose(name),
  );
  const result = client && (await setup.run(cli, choose(client)));
  if (typeof result === 'object') cli.terminal.err(result.lines);
}

/** With settings that it did not write, `init` must not end in an address to fund that has no chain, or no limits. */
function assertUsable({ home }: Cli, policy: Policy, unlimited: boolean): void {
  const settings = home.settings();
  const [open] = unlimited ? [] : unlimitedChains(settings, policy);
  if (settings.chains.length > 0 && !open) return;
  throw new WaybillError('file_exists', {
    message: `${home.places.configFile} exists, and was not changed. ${open ?? 'It has no chain.'}`,
    hint: `Complete it, or move it aside for init to write another${open ? ', or pass --unlimited' : ''}.`,
  });
}

export const init = defineCommand({
  path: 'init',
  summary:
    "Set up a home: a chain, its limits, an operator and an account. It makes only what is missing. Reads: the operator's new passphrase.",
  example:
    'waybill init --chain base --rpc-url https://base.example/KEY --per-day 200USDC --ask-above 50USDC',
  input: Answers,
  async run(cli, answers) {
    const { home, terminal } = cli;
    const { configFile } = home.places;
    if (answers.unlimited && (answers.perDay || answers.askAbove))
      throw invalidArgument('--unlimited goes with no limit.', 'Leave out one of the two.');
    const existing = home.config();
    if (existing) assertAgrees(existing, answers, configFile);
    const planned = existing ? undefined : await planConfig(cli, answers);

    // Every question is answered before anything is made, and a run that dies later is finished by the next.
    const session = await cli.open(planned ? 'ignore' : 'adopt', {});
    const { engine, actor } = session;
    if (planned)
      await engine.read((state) => policyAtStart(state, planned.settings.policy, engine.clock.now()));
    const hasOperator = await engine.read(({ operators }) => operators.size > 0);
    if (!planned && !hasOperator)
      assertUsable(cli, await engine.read(({ policy }) => policy), answers.unlimited);
    const key = hasOperator ? undefined : await newKey(cli, 'operator');
    if (planned) {
      writePrivateFile(configFile, planned.text);
      await adoptPolicy(engine, actor, planned.settings.policy);
    }
    const [found] = await engine.read(wallets);
    const account = found ?? (await createAccount(session, 'main', true)).account;
    const recoveryCode = key && (await foundOperator(session, key));

    const policy = await engine.read((state) => state.policy);
    const { accountId } = account;
    const address = mainAddress(account);
    const made = { config: planned !== undefined, operator: key !== undefined, account: found === undefined };
    const warnings = unlimitedChains(home.settings(), policy);
    const kept = (isMade: boolean) => (isMade ? '' : ' (kept as it was)');
    const offersClient = terminal.isInteractive && Object.values(made).includes(true);
    return {
      value: { configFile, made, accountId, address, recoveryCode, policy: policyView(policy), warnings },
      lines: [
        ...fields([
          ['settings', `${configFile}${kept(made.config)}`],
          ['account', `${accountId}${kept(made.account)}`],
          ['address', address],
          ['recovery code', recoveryCode],
        ]),
        ...policyLines(policy),
        ...warnings,
        '',
        recoveryCode && KEEP_THE_CODE,
        account.onlyCopy &&
          'Back up the key with `waybill account export`, since the vault has the only copy.',
        `Fund ${address}. Fees are paid in the chain's coin, so it needs a little of that too.`,
        !offersClient && `Connect an agent with \`waybill setup <client> --write\`: ${CLIENT_NAMES}.`,
      ],
      afterwards: offersClient ? () => offerClient(cli) : undefined,
    };
  },
});
