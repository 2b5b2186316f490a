/** The codes of the operator's console. */
export const CONSOLE_ERROR_CODES = {
  sign_in_required: ['locked', 'The console has no session for this tab, or it has ended.'],
  too_many_guesses: ['locked', 'The console takes no passphrase for a while, after several wrong ones.'],
} as const;
