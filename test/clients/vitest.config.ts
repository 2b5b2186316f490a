import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since it needs Python and its packages. `npm run test:clients` provides them.
export default defineConfig({
  test: {
    include: ['test/clients/*.test.ts'],
    testTimeout: 240_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
