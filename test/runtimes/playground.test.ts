import { describe, expect, it } from 'vitest';
import { launchChromium } from './support/browser';
import { withServer } from './support/project';

/** Opens the playground as `npm run playground` serves it, and fails on any error in the page. */
function visit(use, options = {}) {
  const args = (port) => ['-r', 'esbuild-register', 'examples/playground/serve.ts', port];
  return withServer(process.execPath, args, process.cwd(), async ({ origin }) => {
    const browser = await launchChromium();
    try {
      const page = await browser.newPage(options);
      const errors = [];
      page.on('pageerror', (error) => errors.push(error.message));
      page.on('request', (request) => request.url().startsWith(origin) || errors.push(request.url()));
      await page.goto(origin);
      await use(page, async (selector) => parseFloat((await page.textContent(selector)).replace(/,/g, '')));
      expect(errors).toEqual([]);
    } finally {
      await browser.close();
    }
  });
}

describe('the playground', () => {
  it('shows the error rate kept at capacity, and climbing past it', () =>
    visit(async (page, number) => {
      const picture = () => page.$eval('#bits', (canvas) => canvas.toDataURL());
      expect(await page.textContent('#backend')).toBe('Running on WASM with SIMD');
      const memory = await number('#memory');
      await page.click('#error-rate >> text="10%"');
      expect(await number('#memory')).toBeLessThan(memory);
      expect(await number('#measured-rate')).toBeLessThanOrEqual(10);
      const atCapacity = await picture();
      await page.click('#pour');
      await page.waitForSelector('#load-text:text("30,000")');
      expect(await number('#measured-rate')).toBeGreaterThan(40);
      expect(await picture()).not.toBe(atCapacity);
      await page.press('#load', 'Home');
      expect(await number('#estimated-size')).toBe(0);
    }));

  it("moves only a node's share of the keys, and takes its name as text", () =>
    visit(async (page, number) => {
      const name = '<b>x</b>';
      await page.click('#virtual-nodes >> text="1,000"');
      await page.fill('#node-name', name);
      await page.click('#add-node button');
      expect(await page.textContent('#nodes li:last-child .name')).toBe(name);
      const moved = await number('#moved');
      expect(Math.abs(moved - 20)).toBeLessThan(5);
      expect(await number('#moved-by-modulo')).toBeGreaterThan(70);
      await page.click('#nodes li:last-child button');
      expect(await number('#moved')).toBe(moved);
      for (let left = 4; left > 0; left--) await page.click('#nodes button');
      await page.click('#add-node button');
      expect(await page.textContent('#nodes')).toContain('100%');
    }));

  it('races the backends to the same bits, and fits a narrow screen', () =>
    visit(
      async (page) => {
        await page.click('#start');
        await page.waitForSelector('#start:enabled');
        expect(await page.textContent('#verdict')).toBe('Both backends gave the same bits.');
        expect((await page.locator('.ratio').allTextContents()).join(' ')).toMatch(/^(\d+\.\d× ?){5}$/);
        expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(320);
      },
      { viewport: { width: 320, height: 640 } }
    ));
});
