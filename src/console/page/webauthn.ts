import { Fault } from './client.js';

const [ES256, EDDSA, RS256] = [-7, -8, -257];

const bytesOf = (text: string) =>
  Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (char) => char.charCodeAt(0));

const textOf = (bytes: ArrayBuffer | null) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes ?? [])))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');

const described = (ids: string[]) => ids.map((id) => ({ type: 'public-key' as const, id: bytesOf(id) }));

/** Browsers give passkeys only to a page that has a name, and not an IP address. */
export const canUsePasskeys = (): boolean =>
  'PublicKeyCredential' in window && !/^[\d.]+$|^\[/.test(location.hostname);

/** A browser does not say whether the person declined or had no passkey, so that pages cannot probe for one. */
function unused({ name }: Error): never {
  throw new Fault(
    name === 'InvalidStateError'
      ? { message: 'This device already has a passkey of yours.', hint: '' }
      : {
          message: 'No passkey was used.',
          hint: 'It was cancelled, it timed out, or this device has none for this address.',
        },
  );
}

/** With no `ids`, the person chooses any passkey that they have for this address. */
export async function assertion(challenge: string, ids: string[] = []) {
  const publicKey = {
    challenge: bytesOf(challenge),
    allowCredentials: described(ids),
    userVerification: 'required',
  } as const;
  const credential = (await navigator.credentials.get({ publicKey }).catch(unused)) as PublicKeyCredential;
  const { authenticatorData, clientDataJSON, signature } =
    credential.response as AuthenticatorAssertionResponse;
  return {
    id: credential.id,
    authenticatorData: textOf(authenticatorData),
    clientDataJSON: textOf(clientDataJSON),
    signature: textOf(signature),
  };
}

export async function createPasskey(operator: string, enrolled: string[]) {
  const random = () => crypto.getRandomValues(new Uint8Array(32));
  const publicKey: PublicKeyCredentialCreationOptions = {
    rp: { name: 'Waybill' },
    user: { id: random(), name: operator, displayName: operator },
    // No attestation is asked for, so nothing signs this. The operator's passphrase is what vouches for the key.
    challenge: random(),
    pubKeyCredParams: [ES256, EDDSA, RS256].map((alg) => ({ type: 'public-key', alg })),
    authenticatorSelection: { residentKey: 'required', userVerification: 'required' },
    excludeCredentials: described(enrolled),
  };
  const credential = (await navigator.credentials.create({ publicKey }).catch(unused)) as PublicKeyCredential;
  return {
    id: credential.id,
    publicKey: textOf((credential.response as AuthenticatorAttestationResponse).getPublicKey()),
  };
}
