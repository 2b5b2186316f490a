import { expect, test } from 'vitest';
import { databaseIn } from '../../src/config/database.js';

const nameOf = (url) => databaseIn({ WAYBILL_DATABASE_URL: url }).name;

test.each([
  [
    'postgresql://app:s3cret@db.example:6432/money?sslmode=verify-full',
    'the database money at db.example:6432',
  ],
  ['postgres://app:s3c%2Fret@db.example/money', 'the database money at db.example'],
  ['postgresql:///money?host=/run/postgresql&password=s3cret', 'the database money at /run/postgresql'],
])('%s is named without its password', (url, name) => {
  expect(nameOf(url)).toBe(name);
});

test.each([
  'postgresql://app:12/s3cret@db.example',
  'postgresql://app:12/s3?cret@db.example/money',
  'postgresql://app:s3#cret@db.example/money',
  'postgresql://app:s3cret@db.example',
  'postgresql:///money?password=s3cret',
  'postgresql://db.example/money&password=s3cret',
  'postgresql://db.example/money;user=app;password=s3cret',
  'postgresql://db.example/money?user=app?password=s3cret',
  'mysql://app:s3cret@db.example/money',
  'host=db.example password=s3cret',
])('%s is refused, and not quoted', (url) => {
  expect(() => nameOf(url)).toThrow(
    /^WAYBILL_DATABASE_URL is not a PostgreSQL URL that names one host and a database\.$/,
  );
});

test('a misspelt option is refused, since it could leave TLS off', () => {
  expect(() => nameOf('postgresql://db.example/money?ssl_mode=verify-full')).toThrow('unknown option');
  expect(() => nameOf('postgresql://db.example/money?ssl=yes')).toThrow('unknown option');
  expect(() => nameOf('postgresql://db.example/money?sslmode=requre')).toThrow('unknown sslmode');
});

test.each([
  ['sslmode=require&channel_binding=require', 'sslmode=verify-full&channel_binding=require'],
  ['sslmode=verify-full&sslrootcert=system', 'sslmode=verify-full'],
  ['sslrootcert=system', 'sslmode=verify-full'],
  ['sslmode=require&supa=base-pooler.x&connect_timeout=15&schema=public', 'sslmode=verify-full'],
  ['ssl=true&target_session_attrs=read-write', 'sslmode=verify-full'],
  ['ssl=require', 'sslmode=verify-full'],
  ['ssl=false', 'sslmode=disable'],
  ['sslmode=require&sslaccept=strict', 'sslmode=verify-full'],
  ['sslmode=require&uselibpqcompat=true', 'sslmode=require&uselibpqcompat=true'],
])("a managed service's %s reaches the driver as %s", (given, passed) => {
  const { url } = databaseIn({
    WAYBILL_DATABASE_URL: `postgresql://app:s3c%2Fret@db.example/money?${given}`,
  });
  expect(url).toBe(`postgresql://app:s3c%2Fret@db.example/money?${passed}`);
});
