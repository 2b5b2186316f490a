import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since it needs SoftHSM and a compiler.
export default defineConfig({
  test: {
    include: ['test/signers/*.test.ts'],
    setupFiles: ['test/support/binary-only.ts'],
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
