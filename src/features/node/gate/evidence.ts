import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { initcodeHashOf, keccakOf } from '../../../chains/evm/initcode.js';
import { sha256 } from '../../../core/digest.js';
import { invalidArgument, systemCode } from '../../../core/errors.js';
import type { GateItem } from '../../../core/gate.js';
import { parseJson } from '../../../core/json.js';
import { LIMITS } from '../../../core/limits.js';
import { decodeSaved } from '../../../core/text.js';
import type { CheckId } from './checks.js';
import { judgeDryRun } from './dry-run.js';
import { type Finding, fail, judgeAderyn, judgeForge, judgeMedusa, judgeSlither } from './reports.js';

const REPORT_BYTES = 8 * 1024 * 1024;

interface Subject {
  chain: string;
  initcode: string;
}

/** A tool's raw output, or why there is none. */
export type Report = Buffer | { missing: string };

const JUDGES: Record<CheckId, (text: string, subject: Subject) => Finding> = {
  forge_tests: judgeForge,
  slither: judgeSlither,
  aderyn: judgeAderyn,
  medusa: judgeMedusa,
  fork_dry_run: judgeDryRun,
};

/** A stream, so that a pipe can be given and an endless one is cut off. */
export async function readReport(path: string): Promise<Report> {
  try {
    const bytes = await buffer(createReadStream(path, { end: REPORT_BYTES }));
    return bytes.length > REPORT_BYTES ? { missing: 'The file is larger than 8 MiB.' } : bytes;
  } catch (error) {
    return { missing: `The file could not be read (${systemCode(error)}).` };
  }
}

export function judgeReport(id: CheckId, report: Report, subject: Subject): GateItem {
  const isGiven = !('missing' in report);
  const finding = isGiven ? JUDGES[id](decodeSaved(report), subject) : fail(report.missing);
  const { pass, reason, counts = {} } = finding;
  const outputSha256 = isGiven ? sha256(report) : undefined;
  return { id, pass, reason, evidence: { counts, outputSha256 } };
}

const Word = z.string().regex(/^[\w.+-]{1,64}$/);

const Artifact = z.object({
  bytecode: z.string().or(z.object({ object: z.string() }).transform(({ object }) => object)),
  metadata: z
    .object({
      compiler: z.object({ version: Word }),
      settings: z.object({
        optimizer: z.object({ enabled: z.boolean(), runs: z.int() }),
        evmVersion: Word,
        viaIR: z.boolean().default(false),
      }),
    })
    .optional()
    .catch(undefined),
});

const unusable = (message: string) =>
  invalidArgument(
    message,
    "Nothing was recorded. Give the contract's artifact, such as out/Counter.sol/Counter.json, or its creation code in hex.",
  );

function digitsOf(text: string, what: string): string {
  const digits = text.trim().replace(/^0x/, '').toLowerCase();
  if (digits.includes('__')) throw unusable(`${what} has a placeholder for a library that is not linked.`);
  if (/[^0-9a-f]/.test(digits) || digits.length % 2 !== 0)
    throw unusable(`${what} is not whole bytes of hex.`);
  return digits;
}

/** `code` is hex, or a file that holds hex or a Forge or Hardhat artifact. */
export async function readInitcode(code: string, constructorArgs = '') {
  const file = code.startsWith('0x') ? Buffer.from(code) : await readReport(code);
  if ('missing' in file) throw unusable(`There is no code to check. ${file.missing}`);
  const text = decodeSaved(file);
  const { bytecode = text, metadata } = Artifact.safeParse(parseJson(text)).data ?? {};
  const digits = digitsOf(bytecode, 'The code');
  if (!digits) throw unusable('The code is empty, as that of an interface or an abstract contract is.');
  const initcode = `0x${digits}${digitsOf(constructorArgs, '--constructor-args')}`;
  if (initcode.length > 2 + 2 * LIMITS.calldataBytes)
    throw unusable(`The code is longer than ${LIMITS.calldataBytes} bytes with its arguments.`);
  const initcodeHash = initcodeHashOf(initcode);
  if (!metadata) return { initcode, initcodeHash };

  const { optimizer, evmVersion, viaIR } = metadata.settings;
  const compiler = `solc=${metadata.compiler.version};optimizer=${optimizer.enabled};runs=${optimizer.runs};evm=${evmVersion};viaIR=${viaIR}`;
  const hashes = [initcodeHash, keccakOf(Buffer.from(compiler))].map((hash) =>
    Buffer.from(hash.slice(2), 'hex'),
  );
  const bindingHash = keccakOf(Buffer.concat([Buffer.from('citrate.deploygate.v1'), ...hashes]));
  return { initcode, initcodeHash, compiler, bindingHash };
}
