import { buildSchema } from 'graphql';

const filter = (name, fields) =>
  `input ${name} { _and: [${name}], _or: [${name}], _not: ${name}, ${fields} }`;

/** The part of tx-indexer's schema that concerns realms. `MsgCreateSession` stands for kinds that are yet to come. */
export const INDEXER_SCHEMA = buildSchema(`
  scalar Time
  enum Order { ASC DESC }
  input TransactionOrder { heightAndIndex: Order! }
  input BlockOrder { height: Order! }

  type Query {
    latestBlockHeight: Int!
    getBlocks(where: FilterBlock!, order: BlockOrder): [Block!]
    getTransactions(where: FilterTransaction!, order: TransactionOrder): [Transaction!]
  }

  type Block { height: Int!, time: Time!, chain_id: String! }
  type Transaction {
    hash: String!, block_height: Int!, index: Int!, success: Boolean!
    messages: [TransactionMessage]!, response: TransactionResponse!
  }
  type TransactionResponse { error: String! }
  type TransactionMessage { value: MessageValue! }
  union MessageValue = BankMsgSend | MsgCall | MsgAddPackage | MsgRun | MsgCreateSession | UnexpectedMessage
  type BankMsgSend { from_address: String!, to_address: String!, amount: String! }
  type MsgCall { caller: String!, send: String!, pkg_path: String!, func: String!, args: [String!] }
  type MsgAddPackage { creator: String!, send: String!, package: MemPackage! }
  type MsgRun { caller: String!, send: String!, package: MemPackage! }
  type MsgCreateSession { creator: String! }
  type UnexpectedMessage { raw: String! }
  type MemPackage { name: String!, path: String!, files: [MemFile!] }
  type MemFile { name: String!, body: String! }

  input FilterString { eq: String, like: String }
  input FilterInt { eq: Int, gt: Int, lt: Int }
  input FilterTime { eq: Time, before: Time, after: Time }
  input FilterBoolean { eq: Boolean }
  ${filter('FilterBlock', 'height: FilterInt, time: FilterTime')}
  ${filter('FilterTransaction', 'block_height: FilterInt, index: FilterInt, success: FilterBoolean, messages: FilterMessage')}
  ${filter('FilterMessage', 'value: FilterValue')}
  ${filter('FilterValue', 'MsgCall: FilterCall, MsgAddPackage: FilterAddPackage, MsgRun: FilterRun')}
  ${filter('FilterCall', 'caller: FilterString, pkg_path: FilterString, func: FilterString')}
  ${filter('FilterAddPackage', 'creator: FilterString, package: FilterPackage')}
  ${filter('FilterRun', 'caller: FilterString, package: FilterPackage')}
  ${filter('FilterPackage', 'name: FilterString, path: FilterString, files: FilterFile')}
  ${filter('FilterFile', 'name: FilterString, body: FilterString')}
`);
