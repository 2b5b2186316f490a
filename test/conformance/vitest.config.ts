import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since it needs the suite and Node 22. `npm run test:conformance` provides them.
export default defineConfig({
  test: {
    include: ['test/conformance/*.test.ts'],
    setupFiles: ['test/support/binary-only.ts'],
    testTimeout: 240_000,
  },
});
