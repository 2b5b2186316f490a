import type { Hex } from 'viem';
import { decodeFunctionData, encodeFunctionData, parseAbi } from 'viem/utils';
import { NATIVE } from '../../../chains/evm/native.js';
import { SWAP_ROUTERS } from '../routers.js';
import {
  assetOfToken,
  calldataMismatch,
  isSameAddress,
  lessFee,
  MAX_SWAP_FEE_BPS,
  type SwapCall,
  type SwapTerms,
  trueMinimum,
  unsafeSwap,
} from '../terms.js';

const ROUTER_ABI = parseAbi([
  'struct SwapData { address srcToken; address destToken; uint256 fromAmount; uint256 toAmount; uint256 quotedAmount; bytes32 metadata; address beneficiary; }',
  'function swapExactAmountIn(address executor, SwapData swapData, uint256 partnerAndFee, bytes permit, bytes executorData) payable',
]);
const SELECTOR = '0xe3ead59e';

// `partnerAndFee` is a partner's address, then 82 bits of flags, then the fee in basis points.
const FEE_BITS = (1n << 14n) - 1n;
const CAP_SURPLUS = 1n << 92n;
const FORBIDDEN_FLAGS = ((1n << 96n) - 1n) & ~FEE_BITS & ~CAP_SURPLUS;

/** Only the canonical encoding is taken, so that the router cannot read the bytes otherwise than we do. */
function decode(data: Hex) {
  if (!data.startsWith(SELECTOR))
    throw calldataMismatch('selector', 'it calls another method than swapExactAmountIn');
  try {
    const { args } = decodeFunctionData({ abi: ROUTER_ABI, data });
    if (encodeFunctionData({ abi: ROUTER_ABI, args }) === data) return args;
  } catch {
    // Refused below, like bytes that decode to something else.
  }
  throw calldataMismatch('data', 'its calldata is not a plain encoding of swapExactAmountIn');
}

/** What a call to the router would do for `sender`. It throws unless that is a plain swap which pays them. */
export function readSwap(call: SwapCall, sender: string): SwapTerms {
  if (![...SWAP_ROUTERS.values()].some((router) => isSameAddress(router, call.to)))
    throw unsafeSwap('swap_router_mismatch', 'to', 'its transaction does not go to the router');
  const [, swap, partnerAndFee, permit] = decode(call.data.toLowerCase() as Hex);
  const { fromAmount, toAmount, quotedAmount } = swap;
  const srcToken = assetOfToken(swap.srcToken);
  const feeBps = Number(partnerAndFee & FEE_BITS);
  const minimum = trueMinimum(toAmount, feeBps);

  // The router takes zero to mean the sender.
  if (BigInt(swap.beneficiary) !== 0n && !isSameAddress(swap.beneficiary, sender))
    throw calldataMismatch('beneficiary', `it pays ${swap.beneficiary} and not the sender`);
  if (BigInt(call.value) !== (srcToken === NATIVE ? fromAmount : 0n))
    throw calldataMismatch('value', 'the coins that it sends are not what it sells');
  if (permit !== '0x') throw calldataMismatch('permit', 'it carries a permit');
  if ((partnerAndFee & FORBIDDEN_FLAGS) !== 0n)
    throw calldataMismatch('flags', 'it changes how the fee or the surplus is shared');
  if (feeBps > MAX_SWAP_FEE_BPS)
    throw calldataMismatch('fee', `its fee of ${feeBps} basis points is above ${MAX_SWAP_FEE_BPS}`);
  if (minimum <= 0n) throw calldataMismatch('toAmount', 'it could succeed and pay nothing');
  // Whatever comes in above the quoted amount is surplus, which the router may keep.
  if (quotedAmount < toAmount)
    throw calldataMismatch('quotedAmount', 'it lets the router keep part of the minimum');

  return {
    srcToken,
    destToken: assetOfToken(swap.destToken),
    fromAmount,
    minimum,
    estimate: lessFee(quotedAmount, feeBps),
    feeBps,
    toAmount,
    quotedAmount,
  };
}

/** Whether one call sells the same amount for the same token as another, for no lower a minimum. */
export function isNoWorseSwap(call: SwapCall, approved: SwapCall, sender: string): boolean {
  const [is, was] = [readSwap(call, sender), readSwap(approved, sender)];
  return (
    is.srcToken === was.srcToken &&
    is.destToken === was.destToken &&
    is.fromAmount === was.fromAmount &&
    is.minimum >= was.minimum
  );
}
