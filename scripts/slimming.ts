import { readFile } from 'node:fs/promises';
import type { Plugin } from 'esbuild';

const ADDON = 'fs-native-extensions/prebuilds';

/** Parts of libraries that every start would run and no command needs, by the end of their path. */
const REPLACED: [path: RegExp, inItsPlace: string][] = [
  [/zod.v4.locales.index\.js$/, "export { default as en } from './en.js';"],
  // The SDK's server needs it only to elicit input from a user.
  [/sdk.dist.esm.validation.ajv-provider\.js$/, 'export class AjvJsonSchemaValidator {}'],
  // It searches for the addon in a tenth of a start's time. The package's version is pinned, and so is this path.
  [
    /fs-native-extensions.binding\.js$/,
    `module.exports = require(['${ADDON}', process.platform + '-' + process.arch, 'fs-native-extensions.node'].join('/'));`,
  ],
];

/** The SDK builds every schema of the protocol as it loads. Marked as pure, those that nothing uses are left out. */
const withPureSchemas = (source: string): string =>
  source.replace(
    /^((?:export )?const \w+Schema = )([\s\S]*?;)$(?=\n(?:export |const |function |\/))/gm,
    (_all, name: string, schema: string) => `${name}/* @__PURE__ */ (() => { return ${schema} })();`,
  );

/** Keeps out of the binary what would only slow its start. */
export const slimming: Plugin = {
  name: 'slimming',
  setup({ onLoad, onResolve }) {
    // Commander needs it only for subcommands that are programs of their own.
    onResolve({ filter: /^node:child_process$/ }, ({ importer, path }) =>
      /node_modules.commander/.test(importer) ? { path, namespace: 'empty' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'empty' }, () => ({ contents: '' }));
    for (const [filter, contents] of REPLACED) onLoad({ filter }, () => ({ contents }));
    onLoad({ filter: /sdk.dist.esm.types\.js$/ }, async ({ path }) => ({
      contents: withPureSchemas(await readFile(path, 'utf8')),
    }));
  },
};
