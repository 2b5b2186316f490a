const PASSAGE_CHARS = 1000;
const TITLE_CHARS = 120;

export interface Passage {
  /** The Markdown heading that it stands under. */
  heading?: string;
  firstLine: number;
  lastLine: number;
  text: string;
}

// Cut at a space where there is one, so that no word is lost to the search.
const PIECE = new RegExp(`.{1,${PASSAGE_CHARS}}(?:\\s|$)|.{1,${PASSAGE_CHARS}}`, 'gsu');

/** Cuts a text at its headings, and where a passage grows too long: at the end of a paragraph if it can. */
export function passagesOf(text: string, isMarkdown: boolean): Passage[] {
  const passages: Passage[] = [];
  let open: Passage | undefined;
  let heading: string | undefined;
  let fenced = false;
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const number = index + 1;
    if (/^\s{0,3}(```|~~~)/.test(line)) fenced = !fenced;
    if (isMarkdown && !fenced && /^#{1,6}\s/.test(line)) {
      heading = line.replace(/^#+/, '').trim().slice(0, TITLE_CHARS);
      open = undefined;
    }
    if (line.trim() === '') {
      if (open && open.text.length > PASSAGE_CHARS / 2) open = undefined;
      continue;
    }
    for (const piece of line.match(PIECE) ?? []) {
      if (open && open.text.length + piece.length <= PASSAGE_CHARS) {
        open.text += `${'\n'.repeat(Math.min(number - open.lastLine, 2))}${piece}`;
        open.lastLine = number;
      } else {
        open = { heading, firstLine: number, lastLine: number, text: piece };
        passages.push(open);
      }
    }
  }
  return passages;
}
