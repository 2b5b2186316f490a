import type { Env } from '../../../config/invalid.js';
import { scrub } from '../../../core/text.js';
import { type Finding, warning } from './finding.js';

const KNOWN =
  /^WAYBILL_(HOME|DATABASE_URL|DATABASE_DURABLE|MASTER_KEY|MASTER_KEY_FILE|MARKS_DIR|WEBHOOK_SECRET|URL|TOKEN)$/;

/** Only a warning, since people's own scripts use the prefix too. */
export const checkVariables = (env: Env): Finding[] =>
  Object.keys(env)
    .filter((name) => name.startsWith('WAYBILL_') && !KNOWN.test(name))
    .map((name) =>
      warning(
        'settings',
        `${scrub(name)} is set, and means nothing to Waybill.`,
        'If it is misspelt, correct it. docs/configuration.md lists the variables.',
      ),
    );
