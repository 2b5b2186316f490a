import { readFileSync, writeFileSync } from 'node:fs';
import { newHome } from '../../../src/app/product.js';
import { encodeLine, hashLine } from '../../../src/journal/line.js';

export const readLines = (file) => readFileSync(file, 'utf8').split('\n').slice(0, -1);

export const writeLines = (file, lines) => writeFileSync(file, lines.map((line) => `${line}\n`).join(''));

export const hashOf = (line) => hashLine(Buffer.from(line));

/** Makes each line follow from the one before again, which takes no key. */
export function mendHashes(lines) {
  const mended = lines.slice(0, 1);
  for (const line of lines.slice(1))
    mended.push(line.replace(/"prev":"\w{64}"/, `"prev":"${hashOf(mended.at(-1))}"`));
  return mended;
}

/** The journal's own key, which anyone who has the master key can use. */
export function journalSigner({ env }) {
  const home = newHome(env, () => {});
  return home.use(async (storage) => {
    const vault = home.vault(storage);
    await vault.load();
    return vault.journalSigner();
  });
}

/** `lines`, continued by entries that are soundly hashed and signed, whatever they say. */
export function continued(lines, signer, entries) {
  const all = [...lines];
  for (const { request, event } of entries) {
    const last = all.at(-1);
    const entry = {
      seq: all.length + 1,
      time: JSON.parse(last).time,
      request,
      actor: { kind: 'cli' },
      event,
    };
    all.push(encodeLine(entry, hashOf(last), signer).toString());
  }
  return all;
}
