import { expect, onTestFinished, test, vi } from 'vitest';
import { newHome } from '../../src/app/product.js';
import { openSession } from '../../src/app/session.js';
import { ConsoleAuth } from '../../src/console/auth.js';
import { makeHome } from '../support/home.js';
import { PASSPHRASE, SIGNED, typing } from '../support/operator/office.js';

test('guesses are slowed without stopping an operator who is inside, and a visit ends', async () => {
  const home = makeHome();
  const { recoveryCode } = await home.json(['operator', 'init'], SIGNED);
  const { engine, close } = await openSession(
    newHome(home.env, () => {}),
    { kind: 'library' },
    'ignore',
  );
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  onTestFinished(() => close().finally(vi.useRealTimers));
  const auth = new ConsoleAuth(engine);
  const guess = (passphrase = 'a wrong guess') =>
    auth.signIn({ passphrase }).catch((error) => error.toJSON());
  const { session } = await guess(PASSPHRASE);

  const flood = await Promise.all(Array.from({ length: 5 }, () => guess()));
  expect(flood.map(({ code }) => code)).toEqual([...Array(4).fill('wrong_passphrase'), 'too_many_guesses']);
  expect(await guess()).toMatchObject({ code: 'wrong_passphrase' });
  expect(await guess(PASSPHRASE)).toMatchObject({ code: 'too_many_guesses', retryAfterSeconds: 5 });
  expect(await auth.unlock(await auth.admit(session), { passphrase: PASSPHRASE })).toMatchObject({
    name: 'operator',
  });

  vi.advanceTimersByTime(5000);
  expect(await guess()).toMatchObject({ code: 'wrong_passphrase' });
  expect(await guess()).toMatchObject({ code: 'too_many_guesses', retryAfterSeconds: 10 });

  vi.advanceTimersByTime(12 * 60 * 60_000);
  await expect(auth.admit(session)).rejects.toMatchObject({
    code: 'sign_in_required',
    message: expect.stringContaining('12 hours'),
  });

  const later = await guess(PASSPHRASE);
  await auth.admit(later.session);
  await home.json(['operator', 'recover'], typing(recoveryCode, 'another passphrase'));
  await expect(auth.admit(later.session)).rejects.toMatchObject({ code: 'sign_in_required' });
});
