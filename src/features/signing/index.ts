import type { Feature } from '../feature.js';
import { SIGNING_ERROR_CODES } from './errors.js';
import { SIGNING_KINDS } from './kinds.js';

const tools = () => import('./tools.js');

/** Signs messages under policy. */
export const signing = {
  kinds: SIGNING_KINDS,
  errors: SIGNING_ERROR_CODES,
  toolsets: { signing: async () => (await tools()).signingToolset },
  methods: async () => (await tools()).methods,
} satisfies Feature;
