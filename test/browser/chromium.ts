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

/** Runs in the page. The amounts, and the words of headings, that do not stand on one line. */
function brokenWords() {
  const broken = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement.closest('code, pre, q')) continue;
    const pattern = node.parentElement.closest('h1, h2, h3, th, dt')
      ? /\w+/g
      : /(?<![\w.:-])\d+(\.\d+)?(?![\w-])/g;
    for (const { 0: word, index } of node.data.matchAll(pattern)) {
      const range = document.createRange();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(word);
    }
  }
  return broken;
}

/** A tab in a browser that can reach nothing but loopback. It notes what it asks for and complains of. */
export async function openTab({ certificate, isPhone = false } = {}) {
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
      '--host-resolver-rules=MAP *.waybill.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      ...(certificate ? [`--ignore-certificate-errors-spki-list=${certificate.pin}`] : []),
    ],
  });
  onTestFinished(() => browser.close());
  const context = await browser.newContext({
    viewport: isPhone ? PHONE : DESKTOP,
    hasTouch: isPhone,
    isMobile: isPhone,
    locale: 'en-GB',
    timezoneId: 'UTC',
  });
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
    expect(await page.evaluate(brokenWords), `${name} breaks an amount or a heading`).toEqual([]);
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
      if (!isPhone) await shoot(name, DESKTOP, 'light');
    },
  };
}
