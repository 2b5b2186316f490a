import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cached, run } from './programs.js';

const PKCS11JS = 'pkcs11js@2.1.7';
const module = process.env.SOFTHSM2_MODULE ?? '/usr/lib/softhsm/libsofthsm2.so';
if (!existsSync(module))
  throw new Error('Install SoftHSM (`apt-get install softhsm2`), or name its library in SOFTHSM2_MODULE.');

// It is compiled as it is installed, so it is kept out of the dependencies that `npm test` needs.
const folder = cached(`${PKCS11JS}-node-${process.versions.modules}`);
if (!existsSync(join(folder, 'node_modules/pkcs11js/build/Release/pkcs11.node'))) {
  mkdirSync(folder, { recursive: true });
  const prefix = dirname(dirname(process.execPath));
  // Node's own headers save a download.
  const headers = existsSync(join(prefix, 'include/node/node_api.h')) && { npm_config_nodedir: prefix };
  run('npm', ['install', '--prefix', folder, '--no-save', '--ignore-scripts=false', PKCS11JS], {
    ...process.env,
    ...headers,
  });
}

run('vitest', ['run', '--config', 'test/signers/vitest.config.ts', ...process.argv.slice(2)], {
  ...process.env,
  SOFTHSM2_MODULE: module,
  PKCS11_MODULES: join(folder, 'node_modules'),
});
