import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { namesOf } from '../../../src/chains/evm/config.js';
import { readPayoutFile } from '../../../src/features/payouts/csv/payout-file.js';
import { tempFolder } from '../../support/folders.js';

const [A, B] = ['0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045', '0x70997970C51812dc3A010C7d01b50e0d17dc79C8'];

function read(content, asset = 'USDC') {
  const path = join(tempFolder(), 'payout.csv');
  writeFileSync(path, content);
  const { rows, problems } = readPayoutFile(path, asset || undefined, namesOf({ chainId: 1 }));
  return {
    rows: rows.map(
      ({ idempotencyKey, operation: { to, amount, asset } }) => `${idempotencyKey} ${amount} ${asset} ${to}`,
    ),
    problems: problems.map(({ position, message }) => `${position}: ${message}`),
  };
}

const CLEAN = `payee,amount,invoice\n${A},1250.5,INV-1\n${B},20,007\n`;

test.for([
  ['a clean file', CLEAN],
  ['Windows line ends and a byte order mark', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['UTF-16 with tabs', Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
  ['semicolons and decimal commas', `sep=;\nPAYEE;Amount;Invoice No.\n${A};1.250,50;INV-1\n${B};20,00;007`],
  [
    'grouped thousands with a currency',
    `Wallet Address,Amount (USD),Invoice #\n${A},"$1,250.50",INV-1\n${B}, $20.00 ,="007"`,
  ],
  ['spaces that group digits', `to;total;reference\n${A};1\u202f250,5 USDC;INV-1\n${B};20;'007`],
  [
    'a title, empty rows and a total',
    `December, "final" list\n,,\n\nInvoice,Recipient,Value,Approved by\nINV-1,${A},1250.50,x\n,,,\n007,${B},20\nTotal,,1270.50\n`,
  ],
  [
    'a name beside the address, and a separator after each row',
    `Name,Address,Amount,Invoice,\nOne,${A},1250.5,INV-1,\nTwo,${B},20,007,`,
  ],
])('%s reads as the same two rows', ([, content]) => {
  expect(read(content)).toEqual({ rows: [`INV-1 1250.5 USDC ${A}`, `007 20 USDC ${B}`], problems: [] });
});

test.for([
  [',', ['1.125'], ['1.125']],
  [';', ['1.125', '2.5'], ['1.125', '2.5']],
  [';', ['0,125', '1234,567', "1'000'000", '1.000.000'], ['0.125', '1234.567', '1000000', '1000000']],
  [';', ['1.125'], [undefined]],
  [';', ['1.125', '2,5'], [undefined, '2.5']],
  [';', ['1,250', '2,5'], [undefined, '2.5']],
  [',', ['1,250', '1,000.50'], [undefined, '1000.5']],
  [',', ['12,34,5', '1.2.3', '-5', '(5)', '0', '1E-05', 'all', '5k'], Array(8).fill(undefined)],
])('with "%s" between cells, %j reads as %j', ([delimiter, amounts, expected]) => {
  const lines = [['to', 'amount', 'invoice'], ...amounts.map((amount, index) => [A, `"${amount}"`, index])];
  const { rows } = read(lines.map((cells) => cells.join(delimiter)).join('\n'));
  const amountOf = (index) => rows.find((row) => row.startsWith(`${index} `))?.split(' ')[1];
  expect(amounts.map((_, index) => amountOf(index))).toEqual(expected);
});

test('each row that cannot be read is named by its line, counting the lines of a cell', () => {
  const lines = [
    'Title',
    'to,amount,invoice,memo,asset,network',
    `${A},1,good,"two\nlines"`,
    `${A},"1,250",a`,
    '1.23457E+47,1,b',
    `${A},1,1.2E+15`,
    `${A},1,250.00,c`,
    `${A},,`,
    `${A},€5,d`,
    `${A},5 DAI,e,,USDC`,
    `${A},5,f,,,base`,
    `${A},5,g,,,,more`,
  ];
  expect(read(lines.join('\r\n'))).toEqual({
    rows: [`good 1 USDC ${A}`],
    problems: [
      /^5: The amount 1,250 could have thousands or decimals/,
      /^6: The address 1.23457E\+47 has been turned into a number/,
      /^7: The invoice number/,
      /^8: Its amount seems to hold a comma/,
      /^9: It has no amount, and no invoice number/,
      /^10: Its amount is in "€"/,
      /^11: Its amount is in "USDC", and its asset is "DAI"/,
      /^12: It is for the chain "base"/,
      /^13: It has more cells/,
    ].map((pattern) => expect.stringMatching(pattern)),
  });
  expect(read(`to,amount,invoice\n${A},1,a`, '').problems).toEqual([
    expect.stringContaining('names no asset'),
  ]);
  expect(read(`to,amount,invoice,asset\n${A},1,a,USDC.\n${A},#DIV/0!,b,USDC`, '').problems).toEqual([
    expect.stringMatching(/names no asset .* only "USDC\."/),
    expect.stringContaining('not a number'),
  ]);
});

test.for([
  ['no invoice column', `payee,amount\n${A},1`, /no header with a column for the invoice/],
  ['two amounts', `payee,amount,total,invoice\n${A},1,2,a`, /"amount" and "total" could each be the amount/],
  ['another encoding', Buffer.from(`payee,amount,invoice\nCafé,1,a`, 'latin1'), /Line 2 .* is not UTF-8/],
  ['an open quotation', `payee,amount,invoice\n${A},1,"a\n${B},2,b`, /quotation mark/],
  ['too many rows', `to,amount,invoice\n${`${A},1,a\n`.repeat(2001)}`, /more than 2000 rows/],
  ['nothing', '', /no header/],
  ...['Amount (GBP)', 'Amount in cents', 'Amount/JPY', 'Amount (000s)'].map((heading) => [
    heading,
    `to,${heading},invoice\n${A},1,a`,
    /may give the amounts a unit/,
  ]),
])('a file with %s is refused whole', ([, content, message]) => {
  expect(() => read(content)).toThrow(message);
});

test.for([
  ['to,amount,currency,token,invoice', `${A},100000,JPY,USDC,a`, /in "JPY"/],
  ['to,amount,Invoice currency,invoice', `${A},5,EUR,a`, /in "EUR"/],
  ['to,"Amount (Euro, net)",invoice', `${A},5,a`, /in "Euro"/],
  ['wallet,address,amount,invoice', `${A},${B},5,a`, /two different addresses/],
  ['to,invoice,amount,memo', `${A},a,1,250`, /hold a comma/],
  ['to,amount,invoice,memo', `${A},100,,Total`, /no invoice number/],
  ...['#N/A', '#REF!', '-'].map((invoice) => [
    'to,amount,invoice',
    `${A},1,${invoice}`,
    /is not an invoice number/,
  ]),
  ['to,amount,invoice', `${A},1,1234567890123450000`, /into a number/],
])('under %s, the row %s is not paid', ([header, row, message]) => {
  expect(read(`${header}\n${row}`)).toEqual({ rows: [], problems: [expect.stringMatching(message)] });
});
