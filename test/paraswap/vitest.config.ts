import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since the recordings are other people's and are not in this repository.
export default defineConfig({ test: { include: ['test/paraswap/*.test.ts'], testTimeout: 60_000 } });
