import { defineConfig } from 'vitest/config';

// Apart from `npm test`, since installing needs git and a registry.
export default defineConfig({
  test: { include: ['test/package/*.test.ts'], testTimeout: 600_000, hookTimeout: 60_000 },
});
