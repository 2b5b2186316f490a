// The least that any verifier does: read each line of a file, parse it and hash it.
import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';

let rest = Buffer.alloc(0);
let length = 0;
for await (const chunk of createReadStream(String(process.argv[2]), { highWaterMark: 256 * 1024 })) {
  rest = Buffer.concat([rest, chunk]);
  for (let end = rest.indexOf(0x0a); end >= 0; end = rest.indexOf(0x0a)) {
    const line = rest.subarray(0, end);
    length = JSON.parse(line.toString()).seq;
    hash('sha256', line);
    rest = rest.subarray(end + 1);
  }
}
console.log(JSON.stringify({ length }));
