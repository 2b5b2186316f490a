import type { Tool } from '../../../tools/tool.js';
import { onlyFor, type Toolset } from '../../../tools/toolset.js';
import { type CallLogOptions, callLog } from '../call-log.js';
import { gnoOf } from '../context.js';
import { GnoHost, type GnoOptions } from '../host.js';
import { gnoClaInfo, gnoClaSign } from './cla.js';
import { gnoAddpkg } from './deploy.js';
import { gnoFaucetFund } from './faucet.js';
import { gnoActivity, gnoHistory } from './indexer-history.js';
import { gnoList } from './indexer-realms.js';
import { gnoKeyDelete } from './key-delete.js';
import { gnoKeyAddress, gnoKeyGenerate, gnoKeyList, gnoKeySend } from './keys.js';
import { gnoConnect, gnoProfileAdd, gnoProfileList } from './profiles.js';
import { gnoRead } from './read-source.js';
import { gnoAccount, gnoEval, gnoPackages, gnoRender } from './reads.js';
import { gnoSessionPropose } from './session-propose.js';
import { gnoAuthStatus, gnoSessionRevoke } from './sessions.js';
import { gnoStatus } from './status.js';
import { gnoCallTool, gnoRun } from './writes.js';

/** In the order in which they are listed. */
export const GNO_TOOLS: readonly Tool[] = [
  gnoRender,
  gnoEval,
  gnoRead,
  gnoPackages,
  gnoAccount,
  gnoStatus,
  gnoConnect,
  gnoProfileAdd,
  gnoProfileList,
  gnoList,
  gnoHistory,
  gnoActivity,
  gnoCallTool,
  gnoRun,
  gnoAddpkg,
  gnoClaInfo,
  gnoClaSign,
  gnoSessionPropose,
  gnoSessionRevoke,
  gnoAuthStatus,
  gnoKeyGenerate,
  gnoKeyAddress,
  gnoKeyList,
  gnoKeySend,
  gnoKeyDelete,
  gnoFaucetFund,
];

const GUIDE = [
  'Read gno.land with gno_render, gno_read and gno_eval. Write with gno_call, gno_run or gno_addpkg.',
  'Give each write an idempotency_key, and retry with the same one after any error or time-out.',
];

const SET_UP = [
  'Before writing on a testnet: gno_key_generate, then gno_faucet_fund. A dev chain needs no set-up.',
  'To act as the user: gno_session_propose, have them run its command, then write with identity=session. Never ask for a mnemonic.',
];

export const gnoToolset = (options: GnoOptions & CallLogOptions = {}): Toolset => ({
  tools: onlyFor('gno', GNO_TOOLS),
  guide: ({ token }) => [...GUIDE, ...(token ? [] : SET_UP)],
  async notes(context) {
    const gno = gnoOf(context);
    // A caller with a connect token is not told about the user's files.
    const notice = context.token ? undefined : await gno.oldKeysNotice();
    if (notice) context.engine.parts.report(notice);
    const profiles = gno.profiles().map(({ name, chainId }) => `${name} (${chainId})`);
    return [...(notice ? [notice] : []), `Profiles: ${profiles.join(', ')}.`];
  },
  prepare(home) {
    const host = new GnoHost(home, options);
    return (engine) => ({
      context: { gno: host.attach(engine) },
      onCall: callLog(home, options),
      onToolsChanged: (listener) => host.onChange(listener),
    });
  },
});
