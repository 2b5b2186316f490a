#!/usr/bin/env node
// Node 22 and later can cache what they compile. They check the cache against the source.
require('node:module').enableCompileCache?.();
require('./chunks/cli.cjs');
