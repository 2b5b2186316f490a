import { execFile } from 'node:child_process';
import { delimiter } from 'node:path';
import { promisify } from 'node:util';
import vectors from '../fixtures/gno/vectors.json' with { type: 'json' };
import { tempFolder } from '../support/folders.js';

/** A person's own gnokey, which holds the public `test1` key and a new, funded one named `user`. */
export async function startGnokey(url, chainId) {
  const cwd = tempFolder();
  const { GNO_BIN, GNOROOT, PATH } = process.env;
  const env = { PATH: `${GNO_BIN}${delimiter}${PATH}`, GNOROOT, GNOHOME: cwd, HOME: cwd };

  async function sh(command, stdin = 'password\n') {
    // With no terminal, gnokey must be told where its password comes from.
    const line = command.replace(/ (\w+( main\.gno)?)$/, ' -insecure-password-stdin $1');
    const running = promisify(execFile)('sh', ['-c', line], { cwd, env });
    running.child.stdin.end(stdin);
    return (await running).stdout;
  }
  const maketx = (words, key = 'user') =>
    sh(
      `gnokey maketx ${words} -gas-wanted 50000000 -gas-fee 100000ugnot -chainid ${chainId} -remote ${url} ${key}`,
    );
  const fund = (address, ugnot) => maketx(`send -to ${address} -send ${ugnot}ugnot`, 'test1');

  await sh('gnokey add -recover test1', `${vectors.mnemonic}\npassword\npassword\n`);
  const [address] = /g1\w{38}/.exec(await sh('gnokey add -nobackup user', 'password\npassword\n'));
  await fund(address, 100_000_000);
  return {
    cwd,
    address,
    maketx,
    fund,
    /** Runs a command that Waybill printed, as the user. */
    paste: (command) => sh(command.replace('YOUR_KEY_NAME', 'user')),
  };
}
