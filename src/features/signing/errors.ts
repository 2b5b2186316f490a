export const SIGNING_ERROR_CODES = {
  message_refused: ['policy', 'The text is not readable, or it imitates a sign-in.'],
} as const;

declare module '../../core/error-codes.js' {
  interface ErrorTables {
    signing: typeof SIGNING_ERROR_CODES;
  }
}
