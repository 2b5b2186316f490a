import * as z from 'zod';
import { WaybillError } from '../../../core/errors.js';
import { type Context, defineTool } from '../../../tools/tool.js';
import { readChain } from './context.js';
import { Address, Calldata, exactly, isOnCitrate, READ_ERRORS, READ_ONLY, upTo } from './fields.js';

const precompile = (short: string, name: string, family: string, summary: string) => ({
  address: `0x${short.padStart(40, '0')}`,
  short: `0x${short}`,
  name,
  family,
  summary,
});

const ED25519 = precompile('0120', 'ED25519_VERIFY', 'crypto', 'Checks an Ed25519 signature.');

const PRECOMPILES = [
  precompile('0107', 'TENSOR_COMMIT', 'verification', 'Commits to a tensor with Poseidon.'),
  precompile('0108', 'INFERENCE_PROOF_VERIFY', 'verification', 'Checks a Halo2-KZG proof of an inference.'),
  precompile(
    '0109',
    'MERKLE_VERIFY_TENSOR',
    'verification',
    "Checks that a chunk is in a tensor's Merkle tree.",
  ),
  precompile('0110', 'BELNAP_AGGREGATE', 'learning', "Combines Q16 values in Belnap's four-valued logic."),
  precompile('0111', 'ROUTING_INFERENCE', 'learning', 'Runs the routing model on Q16 values.'),
  ED25519,
  precompile(
    '0130',
    'FOLD_COMMD_VERIFY',
    'verification',
    'Checks a folded CommD proof, on nodes built with it.',
  ),
  precompile('0200', 'EIP712_VERIFY', 'x402', 'Checks a signature over EIP-712 typed data.'),
  precompile('0201', 'TRANSFER_AUTH_VERIFY', 'x402', 'Checks the authorization of a transfer.'),
  precompile('0202', 'BATCH_PAYMENT_VERIFY', 'x402', 'Checks a batch of payments.'),
];

const THROUGH_A_CONTRACT =
  "Citrate's nodes may answer a precompile only when contract code calls it. Use chain_call on a contract that does.";

const ON_CITRATE = { ...READ_ONLY, isOffered: isOnCitrate };

export const dagStats = defineTool({
  ...ON_CITRATE,
  name: 'dag_stats',
  description: "On Citrate's chain: read the DAG's height, tips, highest blue score and GhostDAG parameters.",
  input: z.strictObject({}),
  errors: READ_ERRORS,
  run: (context) =>
    readChain(context, async (reads) => ({
      ...(await reads.dagStats()),
      note: 'Blue and red totals are left out, since the node estimates them. finalityDepth is a convention, not a guarantee.',
    })),
});

export const precompileTable = defineTool({
  ...ON_CITRATE,
  name: 'precompile_table',
  description: "On Citrate's chain: list the precompiles that precompile_call takes.",
  input: z.strictObject({}),
  errors: [],
  run: async () => ({ precompiles: PRECOMPILES, note: THROUGH_A_CONTRACT }),
});

/** A call to an address with no code also returns no data, so an empty result is an error and not an answer. */
async function callPrecompile(context: Context, to: string, data: string, expected: RegExp) {
  const { result, ...source } = await readChain(context, async (reads) => ({
    result: await reads.call({ to, data }),
  }));
  if (expected.test(result)) return { result, ...source };
  throw new WaybillError('precompile_silent', {
    message: `The node answered with ${result === '0x' ? 'no data' : 'data of another shape'}, which says nothing of the input.`,
    hint: THROUGH_A_CONTRACT,
    ...source,
  });
}

export const precompileCall = defineTool({
  ...ON_CITRATE,
  name: 'precompile_call',
  description:
    "On Citrate's chain: call a precompile of precompile_table and return its bytes. Nothing is sent.",
  input: z.strictObject({
    address: Address.refine(
      (text) => PRECOMPILES.some(({ address }) => address === text),
      'is not in precompile_table',
    ),
    data: Calldata,
  }),
  errors: [...READ_ERRORS, 'precompile_silent', 'result_too_large'],
  run: async (context, { address, data }) => ({
    precompile: PRECOMPILES.find((each) => each.address === address)?.name,
    ...(await callPrecompile(context, address, data, /^0x./)),
  }),
});

export const ed25519Verify = defineTool({
  ...ON_CITRATE,
  name: 'ed25519_verify',
  description:
    "On Citrate's chain: ask the precompile whether an Ed25519 signature holds. All three are hex.",
  input: z.strictObject({ public_key: exactly(32), signature: exactly(64), message: upTo(8 * 1024) }),
  errors: [...READ_ERRORS, 'precompile_silent'],
  async run(context, { public_key, signature, message }) {
    const data = (public_key + signature.slice(2) + message.slice(2)).toLowerCase();
    const { result, ...source } = await callPrecompile(context, ED25519.address, data, /^0x0{63}[01]$/);
    return { precompile: ED25519.name, address: ED25519.address, valid: result.endsWith('1'), ...source };
  },
});
