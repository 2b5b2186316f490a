import { writeFileSync } from 'node:fs';
import { freshPages } from './docs/pages.js';

for (const [path, text] of freshPages()) writeFileSync(path, text);
