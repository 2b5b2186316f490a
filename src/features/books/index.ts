import { ScanStore } from '../../queries/books/scan-store.js';
import type { Feature, OpenFeature } from '../feature.js';

declare module '../../tools/tool.js' {
  interface Context {
    scans: ScanStore;
  }
}

const tools = () => import('./tools.js');

/** What accounts have received, and their statements. It only reads. */
export const books = {
  kinds: [],
  open: ({ places }): OpenFeature => ({ context: { scans: new ScanStore(places) } }),
  toolsets: { incoming: async () => (await tools()).incomingToolset },
  methods: async () => (await tools()).methods,
  commands: [
    { words: ['incoming', 'statement'], load: async () => (await import('./commands.js')).booksCommands },
  ],
} satisfies Feature;
