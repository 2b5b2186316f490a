import { escapeText } from '../../../core/text.js';

// Characters that show as nothing count as white space, since a reader may skip them too.
const TAG = /<(?=[\s\p{Cf}]*(?:\/[\s\p{Cf}]*)?untrusted_content)/giu;

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

const attribute = (value: string) => escapeText(value).replace(/[&<>"]/g, (char) => ENTITIES[char] ?? char);

/** Keeps outside text from opening or closing an envelope, and changes nothing else. */
export const neutralise = (text: string): string => text.replace(TAG, '&lt;');

/** Wraps `body` in a tag that tells the model that it is untrusted. */
export function envelope(kind: string, source: string, body: string): string {
  return `<untrusted_content kind="${attribute(kind)}" source="${attribute(source)}">\n${neutralise(body)}\n</untrusted_content>`;
}
