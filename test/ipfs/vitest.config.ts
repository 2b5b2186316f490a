import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since it needs Kubo. `npm run test:ipfs` provides it.
export default defineConfig({
  test: {
    include: ['test/ipfs/*.test.ts'],
    setupFiles: ['test/support/binary-only.ts'],
    testTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
