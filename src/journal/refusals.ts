import { WaybillError } from '../core/errors.js';
import type { Move } from '../core/store.js';

export function noJournal(where: string): WaybillError {
  return new WaybillError('journal_missing', {
    message: `There is no journal in ${where}.`,
    hint: 'Check the path, and that WAYBILL_HOME, WAYBILL_DATABASE_URL, CRYPTO_MCP_WALLET_FILE and CRYPTO_MCP_TRANSFER_FILE are as the server has them.',
  });
}

/** Refuses a storage that a move has left, or has not yet reached. `hint` says how to reach the journal. */
export function assertAtHome(name: string, move: Move | undefined, hint: string): void {
  if (!move) return;
  throw new WaybillError(
    'journal_moved',
    move.side === 'left'
      ? { message: `The journal is kept elsewhere than in ${name}.`, hint }
      : {
          message: `A move of the journal into ${name} was begun and not finished.`,
          hint: 'Run the same `waybill journal move` again.',
        },
  );
}

export function fileExists(path: string): WaybillError {
  return new WaybillError('file_exists', {
    message: `${path} already exists.`,
    hint: 'Nothing was overwritten. Choose another place, or move it away.',
  });
}

export function storageNotEmpty(where: string): WaybillError {
  return new WaybillError('file_exists', {
    message: `There is already a journal or a vault in ${where}.`,
    hint: 'Nothing was overwritten. Choose an empty home or database, or move that one away.',
  });
}
