import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

const SHOTS = fileURLToPath(new URL('screenshots', import.meta.url));
const DESKTOP = { width: 1180, height: 760 };
const PHONE = { width: 360, height: 740 };

function executable() {
  const found =
    process.env.CHROMIUM_BIN ??
    process.env.PATH.split(delimiter)
      .map((folder) => join(folder, 'chromium'))
      .find(existsSync);
  if (!found) throw new Error('Install Chromium (`apt-get install chromium`), or name it in CHROMIUM_BIN.');
  return found;
}

/** A tab in a browser that can reach nothing but loopback. It notes what it asks for and complains of. */
export async function openTab() {
  const browser = await chromium.launch({
    executablePath: executable(),
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--disable-quic',
      '--disable-gpu',
      '--no-first-run',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ viewport: DESKTOP, locale: 'en-GB', timezoneId: 'UTC' });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const [asked, complaints] = [[], []];
  page.on('request', (request) => asked.push(request.url()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));

  async function shoot(name, viewport, colorScheme) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect(overflow, `${name} scrolls sideways`).toBeLessThanOrEqual(0);
    const fullPage = !(await page.getByRole('dialog').isVisible());
    await page.screenshot({ path: join(SHOTS, `${name}.png`), fullPage });
  }

  return {
    page,
    asked,
    complaints,
    /** Keeps pictures for people to look at, and checks that the page fits. */
    async look(name) {
      await shoot(`${name}-phone-dark`, PHONE, 'dark');
      await shoot(name, DESKTOP, 'light');
    },
  };
}
