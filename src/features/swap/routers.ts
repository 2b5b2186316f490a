const AUGUSTUS_V6_2 = '0x6A000F20005980200259B80c5102003040001068';

/**
 * Paraswap's v6.2 router on each chain. It is also the spender. The service never gets to name either, since
 * that would let it choose who may take the tokens. A development chain has it if it is a fork.
 */
export const SWAP_ROUTERS: ReadonlyMap<string, `0x${string}`> = new Map(
  [1, 10, 56, 100, 130, 137, 8453, 42161, 43114, 1337, 31337].map((id) => [`eip155:${id}`, AUGUSTUS_V6_2]),
);

/** `chain` is a CAIP-2 id. The address has its checksum. */
export const routerOf = (chain: string): `0x${string}` | undefined => SWAP_ROUTERS.get(chain);
