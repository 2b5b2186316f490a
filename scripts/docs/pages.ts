import { readdirSync, readFileSync } from 'node:fs';
import { chainDefaults, stablecoins } from './defaults.js';
import { diagrams, stateDiagram } from './diagram.js';
import { storedEvents } from './events.js';
import { httpLimits, limits } from './limits.js';
import { reference } from './reference.js';

const PARTS: Record<string, () => string> = {
  chainDefaults,
  diagrams,
  httpLimits,
  limits,
  reference,
  stablecoins,
  stateDiagram,
  storedEvents,
};

const GENERATED = /(<!-- npm run docs: (\w+) -->\n).*?(<!-- end -->)/gs;

function refresh(text: string): string {
  return text.replace(GENERATED, (_whole, opening: string, name: string, closing: string) => {
    const part = PARTS[name];
    if (!part) throw new Error(`no generated part is named ${name}`);
    return `${opening}\n${part()}\n\n${closing}`;
  });
}

/** Every page of the manual by its path, with its generated parts as the source has them now. */
export function freshPages(): Map<string, string> {
  const pages = readdirSync('docs').filter((name) => name.endsWith('.md'));
  const paths = ['README.md', ...pages.map((name) => `docs/${name}`)];
  return new Map(paths.map((path) => [path, refresh(readFileSync(path, 'utf8'))]));
}
