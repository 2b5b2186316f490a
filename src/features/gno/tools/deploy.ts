import * as z from 'zod';
import type { GnoClient } from '../../../chains/gno/client.js';
import type { PackageStatus } from '../../../chains/gno/schemas.js';
import type { MemPackage } from '../../../chains/gno/wire.js';
import { sha256 } from '../../../core/digest.js';
import { hasCode, invalidArgument } from '../../../core/errors.js';
import { excerpt } from '../../../core/text.js';
import { WRITES } from '../../../tools/annotations.js';
import type { Context } from '../../../tools/tool.js';
import { gnoOf } from '../context.js';
import { gnowebLink, type Profile } from '../profiles/profile.js';
import { CLA_REALM } from './cla.js';
import { envelope } from './envelope.js';
import { agentKey } from './signers.js';
import { defineGnoTool, Text } from './tool.js';
import { presentWrite, write } from './write.js';
import { CODE_ERRORS, CodeWrite, depositField } from './writes.js';

const MODULE_FILE = 'gnomod.toml';

function packageOf(deployPath: string, signer: string, given: MemPackage['files']): MemPackage {
  const isBare = !deployPath.includes('/');
  const path = isBare ? `gno.land/r/${signer}/${deployPath}` : deployPath;
  const names = new Set(given.map(({ name }) => name));
  if (names.size < given.length)
    throw invalidArgument('Two files have the same name.', 'Give each file once.');
  if (isBare && names.has(MODULE_FILE)) {
    throw invalidArgument(
      `A bare name gets its path from the signer, so its ${MODULE_FILE} is generated.`,
      `Leave that file out, or give the full path.`,
    );
  }
  const module = names.has(MODULE_FILE)
    ? []
    : [{ name: MODULE_FILE, body: `module = "${path}"\ngno = "0.9"\n` }];
  const files = [...given, ...module]
    .map(({ name, body }) => ({ name, body }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  // A version is part of a package's path, and not of its name.
  const unversioned = path.replace(/\/v\d+$/, '');
  return { name: unversioned.split('/').at(-1) ?? '', path, files };
}

const PARKED =
  "The deploy was included, and the package is parked until one of the chain's approvers enables it. gno_packages shows when it is live. Do not deploy it again, unless to correct it.";
const NOT_LIVE =
  'The deploy was included, and the chain does not show the package. An approver may have rejected it.';

/** Undefined if the node does not say. A failed read must not hide that the deploy was paid for. */
async function statusAfterDeploy(context: Context, profile: Profile, path: string) {
  const read = async (client: GnoClient): Promise<PackageStatus> =>
    (await client.packageStatus(path)) ?? {
      status: (await client.query('vm/qfile', path)).error ? 'absent' : 'live',
    };
  const look = () =>
    gnoOf(context)
      .query(profile, read)
      .catch(() => undefined);
  const found = await look();
  // A node shows a transaction's result just before it commits the state that holds it.
  return found && found.status !== 'absent' ? found : context.engine.clock.sleep(500).then(look);
}

export const gnoAddpkg = defineGnoTool({
  name: 'gno_addpkg',
  description:
    'Deploy a package or realm with an agent key, and wait for its block. A missing gnomod.toml is generated.',
  input: {
    deploy_path: z
      .string()
      .regex(
        /^(gno\.land\/[pr](\/[a-z0-9_][\w.-]{0,127}){1,16}|[a-z][a-z0-9_]{0,127})$/,
        'is neither a path such as gno.land/r/you/app nor a bare name',
      )
      .describe("A full path, or a bare name to deploy under the signer's address."),
    files: z
      .array(
        z.strictObject({ name: z.string().regex(/^\w[\w.-]{0,127}$/, "is not a file's name"), body: Text }),
      )
      .min(1)
      .max(256),
    ...CodeWrite,
  },
  annotations: WRITES,
  connectTokens: 'writing',
  errors: [...CODE_ERRORS, 'type_check_failed', 'package_exists', 'cla_unsigned', 'deploy_not_permitted'],
  async run(context, profile, { simulate, idempotency_key: idempotencyKey, ...input }) {
    const key = await agentKey(context, profile, input.key);
    const content = packageOf(input.deploy_path, key.signer, input.files);
    const { path } = content;
    const attachment = JSON.stringify(content);
    const operation = {
      type: 'gno_addpkg',
      to: path,
      source: sha256(attachment),
      files: excerpt(content.files.map(({ name }) => name).join(' ')),
      ...depositField(input.max_deposit),
    };
    const asked = { key, operation, attachment, simulate, idempotencyKey };
    const { written, events } = await write(context, profile, asked).catch((error: unknown) => {
      throw hasCode(error, 'cla_unsigned')
        ? error.with({ sign_realm: CLA_REALM, sign_tool: 'gno_cla_sign' })
        : error;
    });
    const found = written.state === 'confirmed' ? await statusAfterDeploy(context, profile, path) : undefined;
    const live = found && found.status === 'live' && !found.pending;
    const whyNotLive = found?.status === 'absent' ? NOT_LIVE : PARKED;
    return {
      ...written,
      events,
      untrusted_fields: ['events', 'status_reason'],
      path,
      live,
      status: found?.status,
      status_reason: found?.reason,
      gnoweb_url: live ? gnowebLink(profile, path) : undefined,
      next: live === false ? whyNotLive : written.next,
    };
  },
  present: (result) =>
    presentWrite(result, [
      `Package: ${result.path}${result.status ? ` (${result.status})` : ''}`,
      result.status_reason && envelope('status', result.path, result.status_reason),
      result.gnoweb_url && `View: ${result.gnoweb_url}`,
    ]),
});
