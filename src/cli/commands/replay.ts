import { tellStory } from '../../operations/story.js';
import { defineCommand } from '../command.js';
import { requestLines, transitionLines } from '../render.js';
import { OneRequest } from './transfer.js';

export const replay = defineCommand({
  path: 'replay',
  summary:
    "Run the journal through the machines and tell a request's story. It contacts nothing and writes nothing.",
  example: 'waybill replay <request-id>',
  input: OneRequest,
  positional: ['requestId'],
  async run({ home, terminal }, { requestId }) {
    const value = await home.inspect((source) => tellStory(source, requestId), {
      progress: terminal.progress,
    });
    return { value, lines: [...requestLines(value), '', ...transitionLines(value)] };
  },
});
