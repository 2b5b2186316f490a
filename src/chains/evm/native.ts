export const NATIVE = 'native';
export const NATIVE_DECIMALS = 18;
