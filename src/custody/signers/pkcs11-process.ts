// The program that `pkcs11.ts` starts. It keeps one session with a token, and ends when its parent does.
import { createRequire } from 'node:module';

export interface Question {
  module: string;
  token: string;
  key: string;
  pin: string;
  digest?: string;
}

/** Bytes are in hex. */
export type Answer = { point: string; curve: string; serial: string; signature?: string } | { fault: string };

type Handle = Buffer;
type Template = { type: number; value?: number | string | Buffer }[];

/** The part of pkcs11js that is used. It is optional, so its own types may be absent. */
interface Library {
  load(path: string): void;
  C_Initialize(): void;
  C_GetSlotList(withToken: boolean): Handle[];
  C_GetTokenInfo(slot: Handle): { label: string; serialNumber: string };
  C_OpenSession(slot: Handle, flags: number): Handle;
  C_Login(session: Handle, user: number, pin: string): void;
  C_FindObjectsInit(session: Handle, template: Template): void;
  C_FindObjects(session: Handle, most: number): Handle[];
  C_FindObjectsFinal(session: Handle): void;
  C_GetAttributeValue(session: Handle, object: Handle, template: Template): { value: Buffer }[];
  C_SignInit(session: Handle, mechanism: { mechanism: number }, key: Handle): void;
  C_Sign(session: Handle, data: Buffer, room: Buffer): Buffer;
}

// From the PKCS#11 standard.
const CKF_SERIAL_SESSION = 4;
const CKU_USER = 1;
const [CKA_CLASS, CKA_LABEL, CKA_EC_PARAMS, CKA_EC_POINT] = [0, 3, 0x180, 0x181];
const [CKO_PUBLIC_KEY, CKO_PRIVATE_KEY] = [2, 3];
const CKM_ECDSA = 0x1041;

function orFail<T>(fault: string, work: () => T): T {
  try {
    return work();
  } catch {
    throw new Error(fault);
  }
}

function only<T>([first, second]: T[], fault: string): T {
  if (first === undefined || second !== undefined) throw new Error(fault);
  return first;
}

function open({ module, token, key, pin }: Question) {
  const library: Library = orFail(
    'no_library',
    () => new (createRequire(import.meta.url)('pkcs11js').PKCS11)(),
  );
  orFail('no_module', () => {
    library.load(module);
    library.C_Initialize();
  });
  const slot = only(
    library.C_GetSlotList(true).filter((each) => library.C_GetTokenInfo(each).label.trimEnd() === token),
    'no_token',
  );
  const session = library.C_OpenSession(slot, CKF_SERIAL_SESSION);
  library.C_Login(session, CKU_USER, pin);

  function find(objectClass: number): Handle {
    library.C_FindObjectsInit(session, [
      { type: CKA_CLASS, value: objectClass },
      { type: CKA_LABEL, value: key },
    ]);
    const found = library.C_FindObjects(session, 2);
    library.C_FindObjectsFinal(session);
    return only(found, 'no_key');
  }
  const privateKey = find(CKO_PRIVATE_KEY);
  const [point = '', curve = ''] = orFail('no_key', () =>
    library.C_GetAttributeValue(session, find(CKO_PUBLIC_KEY), [
      { type: CKA_EC_POINT },
      { type: CKA_EC_PARAMS },
    ]),
  ).map(({ value }) => value.toString('hex'));

  return {
    identity: { point, curve, serial: library.C_GetTokenInfo(slot).serialNumber.trim() },
    sign(digest: string): string {
      library.C_SignInit(session, { mechanism: CKM_ECDSA }, privateKey);
      return library.C_Sign(session, Buffer.from(digest, 'hex'), Buffer.alloc(256)).toString('hex');
    },
  };
}

let opened: ReturnType<typeof open> | undefined;

function answer(question: Question): Answer {
  try {
    opened ??= open(question);
    return { ...opened.identity, signature: question.digest && opened.sign(question.digest) };
  } catch (error) {
    return { fault: /^\w{1,64}/.exec((error as Error).message)?.[0] ?? 'unknown' };
  }
}

process.on('message', (question: Question) => process.send?.(answer(question)));
