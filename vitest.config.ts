import { defineConfig } from 'vitest/config';
import { SlowestFirst } from './test/support/slowest-first.js';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: [
      'test/browser/**',
      'test/clients/**',
      'test/conformance/**',
      'test/ipfs/**',
      'test/package/**',
      'test/geth/**',
      'test/gnoland/**',
      'test/paraswap/**',
      'test/postgres/**',
      'test/signers/**',
    ],
    // Generous, because a time-out is only a guard against a hang. No test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    // Each test runs a node and a server or more beside its worker, and often waits for them.
    maxWorkers: 3,
    // No test mocks a module, so files can share the ones that a worker has loaded.
    isolate: false,
    // Fewer minor collections, whose helper threads compete with the other workers.
    execArgv: ['--max-semi-space-size=64'],
    unstubEnvs: true,
    sequence: { sequencer: SlowestFirst },
  },
});
