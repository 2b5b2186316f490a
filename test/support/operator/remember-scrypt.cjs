// Each operator's command stretches the same passphrase again, which would be a large share of the suite's time.
// The first result for each input is computed for real and kept, so every answer is the true one.
const crypto = require('node:crypto');
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const RESULTS = join(__dirname, '../../../node_modules/.cache/waybill/scrypt');

const { scrypt } = crypto;

crypto.scrypt = (...args) => {
  const done = args.pop();
  const name = crypto.createHash('sha256').update(JSON.stringify(args)).digest('hex');
  const path = join(RESULTS, name);
  if (existsSync(path)) return void setImmediate(done, null, readFileSync(path));
  scrypt(...args, (error, key) => {
    if (key) {
      mkdirSync(RESULTS, { recursive: true });
      writeFileSync(`${path}.${process.pid}`, key);
      renameSync(`${path}.${process.pid}`, path);
    }
    done(error, key);
  });
};
