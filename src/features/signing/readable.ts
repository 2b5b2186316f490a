import { WaybillError } from '../../core/errors.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import { isPrintable } from '../../core/text.js';

function refused(why: string, hint: string): WaybillError {
  return new WaybillError('message_refused', {
    message: `This text is not signed: ${why}.`,
    hint: [NOTHING_SIGNED, hint],
  });
}

/**
 * A contract may accept a signed 32-byte hash as an authorization. Being printable does not rule that out, since an
 * attacker can search for a hash whose bytes all are.
 */
const mayBeHash = (text: string) =>
  (Buffer.byteLength(text) === 32 && !/^[a-z\d,.'!?-]+( [a-z\d,.'!?-]+)+$/i.test(text)) ||
  /^[\w+/=:-]{32,}$/.test(text.trim()) ||
  /^(0x)?[\da-f]{32,}$/i.test(text.replace(/\s|0x/gi, ''));

function imitatesSignIn(text: string): boolean {
  const letters = text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^a-z]/g, '');
  const hasNonce = letters.includes('nonce');
  return (
    letters.includes('wantsyoutosignin') ||
    (hasNonce && (letters.includes('issuedat') || /\b(sign|log)[ -]?in\b/i.test(text)))
  );
}

export function assertReadable(text: string): void {
  // The joiners are left alone, since some scripts and emoji need them.
  const hasHidden = !isPrintable(text.replace(/\r?\n|\t/g, '')) || /(?![\u200c\u200d])\p{Cf}/u.test(text);
  if (hasHidden || text.trim() === '')
    throw refused('it is blank, or has characters that cannot be seen', 'Give plain text.');
  if (mayBeHash(text))
    throw refused(
      'it may be a hash, which a contract could take as authority over funds',
      'Sign plain words that are not exactly 32 bytes long, or use sign_typed_data.',
    );
  if (imitatesSignIn(text))
    throw refused(
      'it reads like a sign-in',
      'Use sign_in for an EIP-4361 message. Any other sign-in cannot be signed, since its domain cannot be checked.',
    );
}
