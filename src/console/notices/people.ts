import type { Home } from '../../config/home.js';
import { invalidConfig } from '../../config/invalid.js';
import { HeaderValue } from '../../config/schema.js';
import { type Engine, inbox, quorumOf, type Request, type State } from '../../engine/index.js';
import { flowsView, spell } from '../../queries/amounts-view.js';
import { quorumText } from '../../queries/next-step.js';
import type { Notice } from '../../queries/notices.js';
import type { Post, Receiver } from './receiver.js';

interface Message {
  title: string;
  text: string;
}

/** Kind and amount only. Nothing that an agent wrote reaches a phone, and no address reaches the service in between. */
function subjectOf({ intent, flow, pendingRaise }: Request): string {
  if (pendingRaise) return 'A higher fee for a signed transaction';
  if (flow === 'change') return 'A change to the home';
  const sums = flowsView(intent)
    .outflows.filter(({ kind }) => kind === 'transfer' || kind === 'allowance')
    .map((flow) => spell({ ...flow, assetName: flow.assetName ?? 'of an unnamed token' }));
  const kind = `Request: ${intent.operation.type.replaceAll('_', ' ')}`;
  return [kind, ...sums.slice(0, 3)].join(', ');
}

/** Only what needs a person, and only while it still does. */
function messageOf(state: State, { type, data }: Notice, nowMs: number): Message | undefined {
  if (type === 'lane.drifted')
    return {
      title: 'Waybill has stopped an account',
      text: 'It has used a nonce that the journal cannot explain.',
    };
  const request = state.open.get(data.requestId ?? '')?.request;
  if (!request) return undefined;
  if (type === 'request.stuck')
    return { title: 'A Waybill request is stuck', text: `${subjectOf(request)}. ${data.message}` };
  if (type !== 'request.waiting' || !inbox(state, nowMs).includes(request)) return undefined;
  const quorum = quorumOf(state, request);
  return {
    title: 'Waybill needs your approval',
    text: `${subjectOf(request)}.${quorum ? ` ${quorumText(quorum)}` : ''}`,
  };
}

function receiver(
  engine: Engine,
  name: Receiver['name'],
  postOf: (message: Message, page: string) => Post,
): Receiver {
  // A change is asked for and first approved in one append, which would otherwise say the same thing twice.
  let last: string | undefined;
  return {
    name,
    async postFor(notice, page, nowMs) {
      const message = await engine.read((state) => messageOf(state, notice, nowMs));
      const post = message && postOf(message, page);
      return notice.data.signedBy && JSON.stringify(post) === last ? undefined : post;
    },
    delivered(post) {
      last = JSON.stringify(post);
    },
  };
}

/** ntfy takes JSON at its root, which needs no escaping of headers. */
function ntfy(topicUrl: string, token: string | undefined) {
  const url = new URL(topicUrl);
  const [, root, topic] = /^(.*\/)([\w-]{1,64})\/?$/.exec(url.pathname) ?? [];
  if (!root || !topic)
    throw invalidConfig(
      'notify.ntfy_url does not end in a topic.',
      'Give one such as https://ntfy.sh/<topic>.',
    );
  if (token && !HeaderValue.safeParse(token).success)
    throw invalidConfig('WAYBILL_NTFY_TOKEN is not one line of ASCII text.');
  url.pathname = root;
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  return ({ title, text }: Message, page: string): Post => ({
    url,
    headers,
    json: { topic, title, message: text, click: page, priority: 4 },
  });
}

const forSlack = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const slack =
  (url: string) =>
  ({ title, text }: Message, page: string): Post => ({
    url: new URL(url),
    json: {
      text: `*${title}*\n${forSlack(text)}\n<${forSlack(page)}|Open it in the console>`,
      unfurl_links: false,
    },
  });

/** The receivers that people read. */
export function receiversForPeople(home: Home, engine: Engine): Receiver[] {
  const { ntfy_url: ntfyUrl, slack_url: slackUrl } = home.settings().notify ?? {};
  return [
    ...(ntfyUrl ? [receiver(engine, 'ntfy', ntfy(ntfyUrl, home.env.WAYBILL_NTFY_TOKEN?.trim()))] : []),
    ...(slackUrl ? [receiver(engine, 'slack', slack(slackUrl))] : []),
  ];
}
