import * as z from 'zod';
import { type Command, defineCommand } from '../../tools/commands/command.js';
import { fieldsOf } from '../program.js';

/** The words that may follow each line, such as `waybill audit` or `waybill audit export --format`. */
function followers(commands: readonly Command[]): Map<string, Set<string>> {
  const after = new Map<string, Set<string>>();
  const add = (line: string, words: readonly string[]) =>
    after.set(line, new Set([...(after.get(line) ?? []), ...words]));
  add('waybill', ['--version']);
  for (const command of commands) {
    let line = 'waybill';
    for (const word of command.path.split(' ')) {
      add(line, [word, '--help']);
      line += ` ${word}`;
    }
    add(line, ['--json', '--help']);
    const { properties = {} } = z.toJSONSchema(command.input, { io: 'input' });
    for (const { name, spelling, positional, type } of fieldsOf(command)) {
      const schema = properties[name];
      const choices = (typeof schema === 'object' && schema.enum?.map(String)) || [];
      const [flag = ''] = spelling.split(' ');
      add(line, positional ? choices : [flag]);
      if (!positional && type !== 'boolean') add(`${line} ${flag}`, choices);
    }
  }
  return after;
}

type Arms = [lines: string[], words: string][];

function armsOf(commands: readonly Command[]): Arms {
  const byWords = new Map<string, string[]>();
  for (const [line, set] of followers(commands)) {
    const words = [...set].join(' ');
    byWords.set(words, [...(byWords.get(words) ?? []), `'${line}'`]);
  }
  return [...byWords].map(([words, lines]) => [lines, words]);
}

const posixTable = (arms: Arms) => `_waybill_after() {
  case "$1" in
${arms.map(([lines, words]) => `    ${lines.join('|')}) offered='${words}' ;;`).join('\n')}
    *) return 1 ;;
  esac
}`;

// Each script finds the command among the words so far, then offers a flag's values, or flags, or verbs, or files.
const SCRIPTS = {
  bash: (arms: Arms) => `${posixTable(arms)}
_waybill() {
  local line=waybill offered word current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]}
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word != -* ]] && _waybill_after "$line $word" && line="$line $word"
  done
  [[ $previous == -* ]] && _waybill_after "$line $previous" || _waybill_after "$line"
  COMPREPLY=()
  for word in $offered; do
    if [[ $word == "$current"* && ( $word != -* || $current == -* ) ]]; then COMPREPLY+=("$word"); fi
  done
}
complete -o default -F _waybill waybill`,

  zsh: (arms: Arms) => `${posixTable(arms)}
_waybill() {
  local line=waybill offered word previous=\${words[CURRENT-1]}
  for word in \${words[2,CURRENT-1]}; do
    [[ $word != -* ]] && _waybill_after "$line $word" && line="$line $word"
  done
  [[ $previous == -* ]] && _waybill_after "$line $previous" || _waybill_after "$line"
  local -a matches=(\${=offered})
  [[ $PREFIX == -* ]] || matches=(\${matches:#-*})
  compadd -a matches || _files
}
compdef _waybill waybill`,

  fish: (arms: Arms) => `function __waybill_after
  switch $argv[1]
${arms.map(([lines, words]) => `    case ${lines.join(' ')}\n      echo '${words}'`).join('\n')}
    case '*'
      return 1
  end
end
function __waybill
  set -l line waybill
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  for word in $words[2..]
    not string match -q -- '-*' $word; and __waybill_after "$line $word" >/dev/null; and set line "$line $word"
  end
  string match -q -- '-*' $words[-1]; and __waybill_after "$line $words[-1]" >/dev/null; and set line "$line $words[-1]"
  set -l offered (__waybill_after $line | string split -n ' ')
  string match -q -- '-*' "$current"; or set offered (string match -v -- '-*' $offered)
  string join \\n -- $offered
  set -q offered[1]; or __fish_complete_path "$current"
end
complete -c waybill -f -a '(__waybill)'`,
};

export const completion = (loadCommands: () => Promise<Command[]>) =>
  defineCommand({
    path: 'completion',
    summary: 'Print a script with which a shell completes commands and flags.',
    example: 'source <(waybill completion bash)',
    input: z.strictObject({ shell: z.enum(['bash', 'zsh', 'fish']) }),
    positional: ['shell'],
    async run(_cli, { shell }) {
      // The script holds every word, so a press of Tab starts no process.
      const script = SCRIPTS[shell](armsOf(await loadCommands()));
      return { value: { script }, lines: script.split('\n') };
    },
  });
