/** What differs between EVM chains. Rules follow the chain id, whatever setting named the chain. */
export interface Rules {
  name: string;
  symbol: string;
  blockMs: number;
  /** How far past the account's count a node takes a nonce. */
  sendWindow: number;
  /** BSC has no base fee, so the tip is the whole price and zero is refused. */
  minimumTip: bigint;
  /** The rollups whose oracles are asked for the fees that they charge on top of gas. */
  oracles: readonly ('op' | 'scroll')[];
  /** HyperEVM serves state at the latest block only. */
  latestStateOnly: boolean;
  /** Only a second check, for a node that estimates more than its chain takes. Amsterdam lifts it. */
  gasCap: bigint | undefined;
  /** Addresses may come with the checksum of EIP-1191, which covers the chain id. */
  ownChecksum?: true;
  feeMode?: 'legacy';
  /** System addresses, in lower case, beyond those that every chain reserves. */
  reserved: RegExp | undefined;
}

const OP_PREDEPLOYS = /^0x420{34}/;

// geth queues 64 transactions an account. A chain that we do not know may be a rollup.
const GENERIC: Rules = {
  name: 'EVM chain',
  symbol: 'native',
  blockMs: 2000,
  sendWindow: 64,
  minimumTip: 0n,
  oracles: ['op', 'scroll'],
  latestStateOnly: false,
  gasCap: undefined,
  reserved: OP_PREDEPLOYS,
};

const L1 = { ...GENERIC, symbol: 'ETH', oracles: [], reserved: undefined };
const ETHEREUM: Rules = { ...L1, name: 'Ethereum', blockMs: 12_000, gasCap: 2n ** 24n };
const BSC: Rules = {
  ...ETHEREUM,
  name: 'BNB Smart Chain',
  symbol: 'BNB',
  blockMs: 450,
  minimumTip: 50_000_000n,
};
const HYPEREVM: Rules = {
  ...L1,
  name: 'HyperEVM',
  symbol: 'HYPE',
  blockMs: 1000,
  sendWindow: 8,
  latestStateOnly: true,
  gasCap: 3_000_000n,
  reserved: /^0x(2{40}|3{40}|20{31}[0-9a-f]{8})$/,
};
const ARBITRUM: Rules = { ...L1, name: 'Arbitrum One', blockMs: 250, reserved: /^0xa4b0{5}/ };
const BASE: Rules = { ...ETHEREUM, name: 'Base', blockMs: 2000, oracles: ['op'], reserved: OP_PREDEPLOYS };
// Its nodes suggest a tip that their own pools refuse.
const POLYGON: Rules = { ...L1, name: 'Polygon', symbol: 'POL', minimumTip: 25_000_000_000n };
const ROOTSTOCK: Rules = { ...L1, name: 'Rootstock', symbol: 'RBTC', blockMs: 30_000, ownChecksum: true };
// Citrate's own wallet sends only legacy transactions, so they are the kind known to work there.
const CITRATE: Rules = { ...L1, name: 'Citrate', symbol: 'SALT', gasCap: 30_000_000n, feeMode: 'legacy' };
const DEVELOPMENT: Rules = { ...L1, name: 'Development chain', blockMs: 0, sendWindow: 1024 };

const BY_ID: Record<number, Rules> = {
  1: ETHEREUM,
  10: { ...BASE, name: 'OP Mainnet' },
  30: ROOTSTOCK,
  31: { ...ROOTSTOCK, name: 'Rootstock testnet' },
  56: BSC,
  97: { ...BSC, name: 'BNB Smart Chain testnet' },
  137: POLYGON,
  998: { ...HYPEREVM, name: 'HyperEVM testnet' },
  999: HYPEREVM,
  1337: { ...DEVELOPMENT, name: 'Development chain 1337' },
  8453: BASE,
  31337: DEVELOPMENT,
  40204: CITRATE,
  42161: ARBITRUM,
  84532: { ...BASE, name: 'Base Sepolia' },
  421614: { ...ARBITRUM, name: 'Arbitrum Sepolia' },
  11155111: { ...ETHEREUM, name: 'Sepolia' },
};

export const rulesFor = (chainId: number): Rules => BY_ID[chainId] ?? GENERIC;

export const KNOWN_CHAIN_IDS = Object.keys(BY_ID).map(Number);
