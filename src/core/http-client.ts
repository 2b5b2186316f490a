/** Loaded by the first request, since TLS alone would add a twentieth to every start. */
export const httpClientFor = ({ protocol }: URL) =>
  protocol === 'https:' ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
