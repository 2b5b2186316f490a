import './no-jit.js';
import { main } from '../main.js';
import { runCommand } from '../run.js';

void main(runCommand);
