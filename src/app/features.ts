import { books } from '../features/books/index.js';
import { fetch } from '../features/fetch/index.js';
import { gno } from '../features/gno/index.js';
import { node } from '../features/node/index.js';
import { payouts } from '../features/payouts/index.js';
import { signing } from '../features/signing/index.js';
import { swap } from '../features/swap/index.js';
import { wallet } from '../features/wallet/index.js';

/** The only place outside a feature's folder that names it. Tools and commands are listed in this order. */
export const FEATURE_LIST = [wallet, payouts, books, gno, swap, node, fetch, signing] as const;
