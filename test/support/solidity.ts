import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import writeFileAtomic from 'write-file-atomic';

const require = createRequire(import.meta.url);
const SOURCES = fileURLToPath(new URL('contracts', import.meta.url));
const CACHE = fileURLToPath(new URL('../../node_modules/.cache/waybill', import.meta.url));

const input = JSON.stringify({
  language: 'Solidity',
  sources: Object.fromEntries(
    readdirSync(SOURCES).map((name) => [name, { content: readFileSync(join(SOURCES, name), 'utf8') }]),
  ),
  settings: {
    evmVersion: 'cancun',
    outputSelection: { '*': { '*': ['abi', 'evm.bytecode.object', 'evm.deployedBytecode.object'] } },
  },
});

function compile() {
  const { errors = [], contracts } = JSON.parse(require('solc').compile(input));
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

/** Loading solc takes seconds, so its output is kept until the sources or its version change. */
function compiledOnce() {
  const key = createHash('sha256').update(require('solc/package.json').version).update(input).digest('hex');
  const path = join(CACHE, `contracts-${key}.json`);
  if (!existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileAtomic.sync(path, JSON.stringify(compile()));
  }
  return JSON.parse(readFileSync(path, 'utf8'));
}

/** `{ abi, bytecode, code }` by contract name. `bytecode` deploys, and `code` is what then runs. */
export const CONTRACTS = compiledOnce();
