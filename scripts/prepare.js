// npm runs this in its clone of a git URL. Under `--global` it has put the build tools elsewhere, so they are fetched here.
//
// npm also installs that clone globally, over the folder into which it is unpacking our dependencies, and the two
// collide. So package.json bundles one small dependency: npm finishes with such a package before it unpacks the others.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

/** @param {string[]} args */
const npm = (...args) =>
  execFileSync(process.execPath, [process.env.npm_execpath, ...args], { stdio: 'inherit' });

if (!existsSync('node_modules/.bin/tsx'))
  npm('ci', '--ignore-scripts', '--include=dev', '--global=false', '--location=project', '--prefix=.');
npm('run', 'build');
