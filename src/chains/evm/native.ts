import { WaybillError } from '../../core/errors.js';

export const NATIVE = 'native';
export const NATIVE_DECIMALS = 18;

export function assertNative(asset: string | undefined): void {
  if (asset === NATIVE) return;
  throw new WaybillError('unsupported_asset', {
    message: 'Only the asset "native" is offered on this chain.',
    hint: 'See get_wallet_capabilities.',
  });
}
