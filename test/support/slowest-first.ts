import { BaseSequencer } from 'vitest/node';

const SLOW = /property\/engine|crashes|chains\/urls|streaming|stdio-tools/;

/** Vitest starts with the largest files, and these small ones would otherwise run on alone at the end. */
export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const isSlow = ({ moduleId }) => Number(SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}
