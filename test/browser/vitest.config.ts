import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since it needs Chromium.
export default defineConfig({
  test: {
    include: ['test/browser/*.test.ts'],
    setupFiles: ['test/support/binary-only.ts'],
    testTimeout: 240_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
