import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since it needs gnoland and gnokey. `npm run test:gno` provides them.
export default defineConfig({
  test: {
    include: ['test/gnoland/*.test.ts'],
    setupFiles: ['test/support/binary-only.ts'],
    globalSetup: 'test/gnoland/node.ts',
    // The tests share one node, and sign with its one public key.
    fileParallelism: false,
    testTimeout: 240_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
