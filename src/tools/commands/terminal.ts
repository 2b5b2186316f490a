import { createInterface } from 'node:readline';
import { type Readable, Writable } from 'node:stream';
import { invalidArgument, toWaybillError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { word } from '../../core/next-step.js';
import { escapeText } from '../../core/text.js';
import { FOR_TERMINAL } from './wording.js';

/** Each string is one line, so a line break in untrusted text is shown as such and cannot forge another line. */
export type Lines = readonly (string | undefined | false)[];

const print = (lines: Lines) =>
  lines.flatMap((line) => (typeof line === 'string' ? `${escapeText(line)}\n` : [])).join('');

function bounded(text: string): string {
  if (Buffer.byteLength(text) <= LIMITS.secretBytes) return text;
  throw invalidArgument(
    `A secret on standard input is longer than ${LIMITS.secretBytes} bytes.`,
    'Give only the secret.',
  );
}

async function readWhole(input: Readable): Promise<string> {
  let text = '';
  for await (const chunk of input.setEncoding('utf8')) text = bounded(text + chunk);
  return text;
}

/** Not `readline`, which would buffer an endless line without limit. */
async function* readLines(input: Readable): AsyncGenerator<string, undefined> {
  const clean = (line: string) => bounded(line).replace(/^\ufeff|\r$/g, '');
  let rest = '';
  for await (const chunk of input.setEncoding('utf8')) {
    const lines = (bounded(rest) + chunk).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) yield clean(line);
  }
  if (rest !== '') yield clean(rest);
}

export class Interrupted extends Error {}

/** The person said no, and has been told what follows from that. */
export class Declined extends Error {}

export type Process = Pick<NodeJS.Process, 'stdin' | 'stdout' | 'stderr' | 'env' | 'on' | 'listeners'>;

/** All of a command's input and output. Results go to stdout and all else to stderr, always escaped. */
export class Terminal {
  readonly isInteractive: boolean;
  #lines: AsyncIterator<string> | undefined;
  #progressShownAt = performance.now();
  #hasProgress = false;

  constructor(
    readonly json: boolean,
    readonly process: Process,
  ) {
    this.isInteractive = process.stdin.isTTY === true;
  }

  out(lines: Lines): Promise<void> {
    return this.raw(print(lines));
  }

  /** For text that its maker has already escaped. Waits for a slow reader, so that a long listing does not pile up. */
  raw(text: string): Promise<void> {
    this.#clearProgress();
    return new Promise((resolve) => this.process.stdout.write(text, () => resolve()));
  }

  /** One line a value, for output that streams. */
  row(value: object, text: string): Promise<void> {
    return this.out([this.json ? JSON.stringify(value) : text]);
  }

  err(lines: Lines): void {
    this.#clearProgress();
    this.process.stderr.write(print(lines));
  }

  progress = (fraction: number): void =>
    this.showProgress(`Reading the journal: ${Math.floor(fraction * 100)}%`);

  /** Prints nothing if the work is quick. On a terminal it redraws one line, and in a log it adds lines. */
  showProgress(text: string): void {
    const { isTTY } = this.process.stderr;
    if (performance.now() - this.#progressShownAt < (isTTY ? 500 : 2000)) return;
    this.#progressShownAt = performance.now();

    this.process.stderr.write(isTTY ? `\r${text}` : `${text}\n`);
    this.#hasProgress = isTTY === true;
  }

  /** From a hidden prompt or, with no terminal, the next line of stdin. */
  async secret(name: string): Promise<string> {
    if (this.isInteractive) {
      const { default: password } = await import('@inquirer/password');
      return this.#prompted(password({ message: `${name}:` }, { output: this.process.stderr }));
    }
    this.#lines ??= readLines(this.process.stdin);
    const line = await this.#lines.next();
    if (!line.done) return line.value;
    throw invalidArgument(
      `${name} is missing: stdin is not a terminal, and it has no line left.`,
      'Run the command in a terminal, or give each secret on a line of stdin in the order that --help shows.',
    );
  }

  /** A secret that is being chosen. On a terminal it is typed twice, since a slip could not be undone. */
  async newSecret(name: string, check: (secret: string) => void): Promise<string> {
    const secret = await this.secret(name);
    check(secret);
    if (!this.isInteractive || secret === (await this.secret('Once more'))) return secret;
    throw invalidArgument('The two entries differ.', 'Nothing was changed. Try again.');
  }

  /** A secret that may span lines. A prompt that ended at the first would leave the rest to the shell and its history. */
  async pasted(name: string): Promise<string> {
    if (!this.isInteractive) return readWhole(this.process.stdin);
    this.err([`${name} (hidden; an empty line ends it):`]);
    const output = new Writable({ write: (_chunk, _encoding, done) => done() });
    const reader = createInterface({ input: this.process.stdin, output, terminal: true, historySize: 0 });
    const lines: string[] = [];
    for await (const line of reader.on('SIGINT', () => reader.close())) {
      if (line.trim() === '' && lines.length > 0) return lines.join('\n');
      lines.push(line);
    }
    throw new Interrupted();
  }

  /** Asks until `check` no longer throws. */
  async ask(question: string, check: (answer: string) => unknown, suggestion?: string): Promise<string> {
    const { default: input } = await import('@inquirer/input');
    async function validate(answer: string) {
      try {
        await check(answer.trim());
        return true;
      } catch (thrown) {
        const { message, next } = toWaybillError(thrown);
        return escapeText(`${message} ${word(next, FOR_TERMINAL)}`);
      }
    }
    const asked = input(
      { message: question, default: suggestion, validate },
      { output: this.process.stderr },
    );
    return (await this.#prompted(asked)).trim();
  }

  async confirm(question: string): Promise<boolean> {
    const { default: confirm } = await import('@inquirer/confirm');
    return this.#prompted(confirm({ message: question, default: false }, { output: this.process.stderr }));
  }

  #prompted<T>(prompt: Promise<T>): Promise<T> {
    return prompt.catch(() => {
      throw new Interrupted();
    });
  }

  #clearProgress(): void {
    if (this.#hasProgress) this.process.stderr.write('\r\x1b[K');
    this.#hasProgress = false;
  }
}
