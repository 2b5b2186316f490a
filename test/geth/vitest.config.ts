import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since it needs geth. `npm run test:geth` provides it.
export default defineConfig({
  test: {
    include: ['test/geth/*.test.ts'],
    setupFiles: ['test/support/binary-only.ts'],
    maxWorkers: 2,
    testTimeout: 240_000,
    expect: { poll: { timeout: 90_000, interval: 100 } },
  },
});
