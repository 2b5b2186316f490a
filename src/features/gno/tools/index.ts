import type { Tool } from '../../../tools/tool.js';
import { gnoClaInfo, gnoClaSign } from './cla.js';
import { gnoAddpkg } from './deploy.js';
import { gnoFaucetFund } from './faucet.js';
import { gnoActivity, gnoHistory } from './indexer-history.js';
import { gnoList } from './indexer-realms.js';
import { gnoKeyDelete } from './key-delete.js';
import { gnoKeyAddress, gnoKeyGenerate, gnoKeyList, gnoKeySend } from './keys.js';
import { gnoConnect, gnoProfileAdd, gnoProfileList } from './profiles.js';
import { gnoRead } from './read.js';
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
