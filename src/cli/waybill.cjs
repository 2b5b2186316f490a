#!/usr/bin/env node
// Node 22 and later can cache what they compile. They check the cache against the source.
require('node:module').enableCompileCache?.();
// Stdout holds only results or JSON-RPC, so what a dependency logs goes to stderr, even as it loads.
globalThis.console = new console.Console(process.stderr);
require('./chunks/cli.cjs');
