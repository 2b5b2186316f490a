export const decoded = (header) => JSON.parse(Buffer.from(header.replace('Payment ', ''), 'base64'));
export const encoded = (value) => Buffer.from(JSON.stringify(value)).toString('base64');

export const authorizationIn = (header) => {
  const { payload } = decoded(header);
  return { ...(payload.authorization ?? payload), signature: payload.signature };
};
