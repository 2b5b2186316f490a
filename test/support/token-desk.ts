import { expect, onTestFinished } from 'vitest';
import { newHome } from '../../src/app/product.js';
import { openSession } from '../../src/app/session.js';
import { authenticate, createConnectToken } from '../../src/engine/admin/connect-tokens.js';
import { GnoHost } from '../../src/features/gno/host.js';
import { invoke } from '../../src/tools/tool.js';
import { ALL_TOOLS } from './tools.js';

/** A home's engine in this process, whose tools are called as a server calls them for a token. */
export async function openDesk({ env }, { gno = false } = {}) {
  const home = newHome(env, () => {});
  const session = await openSession(home, { kind: 'mcp', name: 'client' }, 'adopt');
  onTestFinished(session.close);
  const { engine } = session;
  const context = { ...session, gno: gno ? new GnoHost(home).attach(engine) : undefined };

  async function as(bearer) {
    const token = await authenticate(engine, bearer);
    expect(token).toBeDefined();
    const call = (name, input) =>
      invoke(
        ALL_TOOLS.find((each) => each.name === name),
        { ...context, token },
        input,
      );
    const refusal = (name, input) =>
      call(name, input).then(
        (value) => expect.fail(`${name} succeeded: ${JSON.stringify(value)}`),
        (error) => error.toJSON(),
      );
    return { bearer, token, call, refusal, context: { ...context, token } };
  }

  return {
    engine,
    as,
    /** Makes a token without the CLI, in a home that has no operator yet. */
    issue: async (name, terms) =>
      as((await createConnectToken(engine, { kind: 'cli' }, { name, readOnly: false, ...terms })).bearer),
  };
}
