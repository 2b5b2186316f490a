import { sql } from '../../scripts/postgres-server.js';
import { systemClock as clock } from '../../src/core/clock.js';
import { PostgresStorage } from '../../src/journal/postgres/storage.js';
import { storeContract } from '../contract/contract.js';
import { usePostgres } from './server.js';

const postgres = usePostgres();

storeContract([
  {
    name: 'PostgreSQL',
    isShared: true,
    async create() {
      const url = postgres.urlOf('postgres');
      await sql(url, 'DROP SCHEMA IF EXISTS waybill CASCADE');
      return ({ lockTimeoutMs }) =>
        new PostgresStorage({ url, name: 'it' }, { clock, lockTimeoutMs, report() {} });
    },
  },
]);
