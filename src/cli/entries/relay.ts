import { main } from '../main.js';
import { runRelay } from '../relay.js';

void main((_terminal, _argv, failed) => runRelay(process.env).catch(failed));
