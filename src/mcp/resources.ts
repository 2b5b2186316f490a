import { ProtocolError, ProtocolErrorCode, ResourceNotFoundError } from '@modelcontextprotocol/server';
import { classOf } from '../app/product.js';
import { toWaybillError } from '../core/errors.js';
import type { Resource } from '../tools/resource.js';
import type { Context } from '../tools/tool.js';
import { jsonOf } from './tools.js';

const mimeType = 'application/json';

const isTemplate = ({ uri }: Resource) => uri.includes('{');

/** Undefined if the address is not the template's. The SDK's matcher neither decodes a part nor admits a comma in one. */
function partsOf(template: string, uri: string): Record<string, string> | undefined {
  const query = template.indexOf('?');
  const inQuery = (at: number) => query >= 0 && at > query;
  const pattern = template.replace(/\{(\w+)\}|\W/g, (char, name: string | undefined, at: number) =>
    name ? `(?<${name}>${inQuery(at) ? '[^&#]*' : '[^/?#]+'})` : `\\${char}`,
  );
  const match = new RegExp(`^${pattern}$`).exec(uri);
  if (!match) return undefined;
  const decode = (name: string, text: string) =>
    decodeURIComponent(inQuery(template.indexOf(`{${name}}`)) ? text.replaceAll('+', ' ') : text);
  try {
    return Object.fromEntries(
      Object.entries(match.groups ?? {}).map(([name, text]) => [name, decode(name, text)]),
    );
  } catch {
    const message = 'The address has a % that is not an escape. Write it as %25.';
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  }
}

async function offered(resources: readonly Resource[], context: Context): Promise<Resource[]> {
  const verdicts = await Promise.all(resources.map((each) => each.isOffered?.(context) ?? true));
  return resources.filter((_, index) => verdicts[index]);
}

const listingOf = ({ name, description }: Resource) => ({ name, description, mimeType });

export async function listResources(resources: readonly Resource[], context: Context) {
  const fixed = resources.filter((each) => !isTemplate(each));
  const listed = await offered(fixed, context);
  return { resources: listed.map((each) => ({ uri: each.uri, ...listingOf(each) })) };
}

export async function listTemplates(resources: readonly Resource[], context: Context) {
  const listed = await offered(resources.filter(isTemplate), context);
  return { resourceTemplates: listed.map((each) => ({ uriTemplate: each.uri, ...listingOf(each) })) };
}

export async function readResource(resources: readonly Resource[], context: Context, uri: string) {
  for (const resource of resources) {
    const parts = partsOf(resource.uri, uri);
    try {
      if (parts && (await (resource.isOffered?.(context) ?? true)))
        return { contents: [{ uri, mimeType, text: jsonOf(await resource.read(context, parts)) }] };
    } catch (thrown) {
      // A resource has no `isError`, so the coded error travels as the JSON-RPC error's data.
      const error = toWaybillError(thrown);
      throw new ProtocolError(
        classOf(error) === 'usage' ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError,
        `${error.code}: ${error.message} ${error.hint}`,
        error.toJSON(),
      );
    }
  }
  throw new ResourceNotFoundError(uri, 'This server has no resource at that address. See resources/list.');
}
