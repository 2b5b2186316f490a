import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since it needs PostgreSQL's server.
export default defineConfig({
  test: {
    include: ['test/postgres/*.test.ts'],
    setupFiles: ['test/support/binary-only.ts'],
    testTimeout: 180_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 90_000, interval: 50 } },
    maxWorkers: 2,
    isolate: false,
  },
});
