export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  policy: 3,
  locked: 4,
  unknown: 5,
  interrupted: 130,
} as const;
