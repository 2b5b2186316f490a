import { DEFAULT_PORT, mcpUrl } from './http-limits.js';
import { type Env, invalidConfig, variable } from './invalid.js';

const LOOPBACK = ['127.0.0.1', 'localhost', '[::1]'];

/** The port when no flag gives one. */
export function portIn(env: Env): number {
  const text = variable(env, 'CITRATE_NODE_MCP_PORT');
  if (text === undefined) return DEFAULT_PORT;
  if (/^[1-9]\d{0,4}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw invalidConfig('CITRATE_NODE_MCP_PORT is not a port from 1 to 65535.');
}

function firstOf(env: Env, ...names: string[]) {
  const name = names.find((each) => env[each] !== undefined);
  return { name, value: name && variable(env, name) };
}

function urlIn(env: Env): URL {
  const { name, value = mcpUrl(portIn(env)) } = firstOf(env, 'WAYBILL_URL', 'CITRATE_NODE_MCP_URL');
  const url = URL.canParse(value) ? new URL(value) : undefined;
  const hint = 'Give it the URL that `waybill serve` prints.';
  const isSafe = url?.protocol === 'https:' || (url?.protocol === 'http:' && LOOPBACK.includes(url.hostname));
  if (!url || !isSafe || url.username || url.password)
    throw invalidConfig(
      `${name} must be an https URL, or an http URL on ${LOOPBACK.join(', ')}, with no user name.`,
      hint,
    );
  if (url.pathname !== '/mcp' || url.search) throw invalidConfig(`${name} must end in /mcp.`, hint);
  return url;
}

/** No message quotes a value, since the token may have been put in the wrong variable. */
export function relaySettings(env: Env): { url: URL; token: string } {
  const { name, value: token } = firstOf(env, 'WAYBILL_TOKEN', 'CITRATE_NODE_MCP_TOKEN');
  const hint = 'Give it the token that `waybill token create` showed.';
  if (!token) throw invalidConfig('WAYBILL_TOKEN is not set.', hint);
  if (!/^[\w-]{1,256}$/.test(token)) throw invalidConfig(`${name} holds something other than a token.`, hint);
  return { url: urlIn(env), token };
}
