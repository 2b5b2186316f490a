import { base64, decode } from './amino.js';
import { ante, outOfGas, Refusal, refuse, sessionKeyOf } from './ledger.js';
import { runMessage } from './vm.js';

export const responseBase = (fields) => ({
  Error: null,
  Data: null,
  Events: null,
  Log: '',
  Info: '',
  ...fields,
});

export function failure(thrown, prefix = '') {
  if (!(thrown instanceof Refusal)) throw thrown;
  return responseBase({ Error: thrown.error, Log: prefix + thrown.log });
}

/** Sessions and accounts are changed in place, so each attempt gets its own. A package's files never change. */
export function copyOf({ realms, ...rest }) {
  const copies = Object.entries(realms).map(([path, { files, state }]) => [
    path,
    { files, state: structuredClone(state) },
  ]);
  return { ...structuredClone(rest), realms: Object.fromEntries(copies) };
}

function decoded(bytes) {
  try {
    return decode('Tx', bytes);
  } catch {
    return undefined;
  }
}

/** Gives the ledger afterwards and the result, and `tx` if the fee was paid. `before` is left as it was. */
export function execute(chain, before, bytes, mode, timeMs = chain.blocks.at(-1).time) {
  const time = Math.floor(timeMs / 1000);
  let gasUsed = 620_000 + 10 * bytes.length;
  const tx = decoded(bytes);
  const paid = copyOf(before);
  try {
    if (!tx) refuse('/std.TxDecodeError', '', { log: '' });
    ante(paid, tx, {
      mode,
      chainId: chain.chainId,
      time,
      gasPrice: chain.gasPrice,
      gasUsed,
      simulatesUnsigned: chain.simulatesUnsigned,
    });
  } catch (thrown) {
    return {
      ledger: before,
      result: { ResponseBase: failure(thrown), GasWanted: '0', GasUsed: '1654754' },
    };
  }
  const wanted = tx.fee.gas_wanted;
  const end = (ledger, base) => ({
    ledger,
    tx,
    result: { ResponseBase: base, GasWanted: wanted, GasUsed: `${gasUsed}` },
  });
  if (mode === 'check') return end(paid, responseBase());

  const ledger = copyOf(paid);
  const useGas = (gas) => {
    gasUsed += gas;
    if (gasUsed > Number(wanted)) refuse('/std.OutOfGasError', '', { log: outOfGas(gasUsed, wanted) });
  };
  const session = ledger.sessions[sessionKeyOf(tx)];
  const context = {
    ledger,
    session,
    time,
    useGas,
    events: [],
    scripts: chain.scripts,
    params: chain.params,
    height: chain.height + 1,
  };
  try {
    const data = tx.msg.map((message) => runMessage(context, message)).join('');
    return end(
      ledger,
      responseBase({
        Data: base64(data),
        Events: context.events,
        Log: 'msg:0,success:true,log:,events:[]',
      }),
    );
  } catch (thrown) {
    const bare = /OutOfGas|Internal/.test(thrown.error?.['@type']);
    return end(paid, failure(thrown, bare ? '' : 'msg:0,success:false,log:'));
  }
}
