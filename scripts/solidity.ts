import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Contract } from '../src/tools/sandbox.js';

const require = createRequire(import.meta.url);
const CACHE = 'node_modules/.cache/waybill';

export const SANDBOX_CONTRACTS = readdirSync('src/features')
  .map((feature) => `src/features/${feature}/sandbox/contracts`)
  .filter(existsSync);

/** `bytecode` deploys, and `code` is what then runs. */
type Contracts = Record<string, Contract & { bytecode: string }>;

interface Output {
  errors?: { severity: string; formattedMessage: string }[];
  contracts: Record<
    string,
    Record<string, { abi: Contract['abi']; evm: Record<'bytecode' | 'deployedBytecode', { object: string }> }>
  >;
}

function compile(input: string): Contracts {
  const { errors = [], contracts }: Output = JSON.parse(require('solc').compile(input));
  const faults = errors.filter(({ severity }) => severity === 'error');
  if (faults.length > 0) throw new Error(faults.map(({ formattedMessage }) => formattedMessage).join('\n'));
  return Object.fromEntries(
    Object.values(contracts)
      .flatMap((file) => Object.entries(file))
      .map(([name, { abi, evm }]) => [
        name,
        { abi, bytecode: `0x${evm.bytecode.object}`, code: `0x${evm.deployedBytecode.object}` },
      ]),
  );
}

/** The contracts in some folders, by name. Loading solc takes seconds, so its output is kept until the sources or its version change. */
export function compileSolidity(...folders: string[]): Contracts {
  const sources = folders.flatMap((folder) =>
    readdirSync(folder).map((name) => [name, { content: readFileSync(join(folder, name), 'utf8') }]),
  );
  const input = JSON.stringify({
    language: 'Solidity',
    sources: Object.fromEntries(sources),
    settings: {
      evmVersion: 'cancun',
      outputSelection: { '*': { '*': ['abi', 'evm.bytecode.object', 'evm.deployedBytecode.object'] } },
    },
  });
  const key = createHash('sha256').update(require('solc/package.json').version).update(input).digest('hex');
  const path = join(CACHE, `contracts-${key}.json`);
  if (!existsSync(path)) {
    mkdirSync(CACHE, { recursive: true });
    writeFileAtomic.sync(path, JSON.stringify(compile(input)));
  }
  return JSON.parse(readFileSync(path, 'utf8'));
}
