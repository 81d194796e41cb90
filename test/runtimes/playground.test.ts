import { HashRing } from 'bitloom';
import { setTimeout as sleep } from 'timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { explainSample } from '../../examples/playground/filter-sentences';
import { serveFolder } from '../../examples/playground/server';
import { LAUNCHERS } from './puppeteer';
import { LOOPBACK, withServer } from './support/project';

const NODES = ['oslo', 'lima', 'tokyo', 'cairo'];
const KEYS = Array.from({ length: 1000 }, (_, i) => `user:${i}`);
const owners = (nodes, virtualNodes = 12) => new HashRing(nodes, { virtualNodes }).getMany(KEYS);
const countKeys = (isCounted) => KEYS.filter((_, i) => isCounted(i)).length;

let plain;
let withoutWasm;

beforeAll(async () => {
  // `npm run playground` builds the page before it serves it.
  const args = (port) => ['-r', 'esbuild-register', 'examples/playground/serve.ts', port];
  const { body } = await withServer(process.execPath, args, process.cwd(), ({ get }) => get('/'));
  expect(body).toContain('<title>bitloom playground</title>');
  plain = await serveFolder('build/playground', 0);
  withoutWasm = await serveFolder('build/playground', 0, { 'content-security-policy': "script-src 'self'" });
});

afterAll(() => [plain, withoutWasm].forEach((server) => server?.close()));

/** What a visitor sees and does on a page. */
function visitorOf(page) {
  /** Polls from outside the page, so that it works across a navigation and under any policy. */
  async function until(expression) {
    for (let tries = 0; tries < 1200; tries++, await sleep(50)) {
      if (await page.evaluate(expression).catch(() => false)) return;
    }
    throw new Error(`never came true: ${expression}`);
  }
  const settled = () => until("document.querySelector('[aria-busy=false]') !== null");
  const texts = async (selector) => {
    await settled();
    return page.$$eval(selector, (found) => found.map(({ textContent }) => textContent));
  };
  const text = async (selector) => (await texts(selector))[0];
  return {
    page,
    until,
    texts,
    text,
    number: async (selector) => parseFloat((await text(selector)).replace(/,/g, '')),
    focused: () => page.evaluate("document.activeElement.getAttribute('aria-label') ?? document.activeElement.id"),
    picture: (id) => page.$eval(id, (canvas) => canvas.toDataURL()),
    choose: (name, value) => page.click(`input[name="${name}"][value="${value}"]`),
    async press(selector, key) {
      await page.focus(selector);
      await page.keyboard.press(key);
    },
    async enter(input, words, button, clicks) {
      await page.$eval(input, (element) => (element.value = ''));
      await page.type(input, words);
      await page.click(button, clicks);
    },
  };
}

describe.each(Object.keys(LAUNCHERS))('the playground in %s', (name) => {
  let browser;
  beforeAll(async () => void (browser = await LAUNCHERS[name]()));
  afterAll(() => browser?.close());

  /** Fails on any error in the page, and on any request to another server. */
  async function visit(use, { server = plain, width = 1200 } = {}) {
    const origin = `http://${LOOPBACK}:${server.address().port}`;
    const page = await browser.newPage();
    const errors = [];
    page.on('pageerror', ({ message }) => /Content-Security-Policy/.test(message) || errors.push(message));
    page.on(
      'request',
      (request) => /^http/.test(request.url()) && !request.url().startsWith(origin) && errors.push(request.url())
    );
    try {
      await page.setViewport({ width, height: 3000 });
      await page.goto(origin);
      await use(visitorOf(page));
      expect(errors).toEqual([]);
    } finally {
      await page.close();
    }
  }

  it("answers for a visitor's own keys, whatever the controls do", () =>
    visit(async ({ page, text, number, enter, press }) => {
      await press('#load', 'Home');
      await enter('#key', 'apple', '#add-key');
      expect(await number('#estimated-size')).toBe(1);
      await enter('#key', 'plum', '#check-key');
      expect(await text('#key-note')).toMatch(/^“plum” is absent/);
      await enter('#key', 'apple', '#check-key');
      await press('#capacity', 'ArrowRight');
      expect(await text('#key-note')).toBe('“apple” is present. You added it.');
      await enter('#key', '<i>x</i>', '#add-key');
      expect(await text('#key-note')).toMatch(/^“<i>x<\/i>” is present/);
      await enter('#key', ' ', '#add-key');
      expect(await text('#key-note')).toBe('Type a key first.');
      expect(await page.evaluate('location.search')).toBe('');
    }));

  it('keeps its rate at capacity, and says what overfilling did', () =>
    visit(async ({ page, text, number, choose, picture, press, until }) => {
      expect(await text('#backend')).toBe('Running on WASM with SIMD');
      const memory = await number('#memory');
      await choose('error-rate', 0.1);
      expect(await number('#memory')).toBeLessThan(memory);
      expect(await text('#filter-note')).toMatch(/the promise of at most 10% holds/);
      const atCapacity = await picture('#bits');
      await page.click('#pour');
      await until("document.getElementById('load-text').textContent === '30,000'");
      expect(await number('#measured-rate')).toBeGreaterThan(40);
      expect(await text('#filter-note')).toMatch(/^Overfilled to 3× its capacity.*well over 10%/);
      expect(await picture('#bits')).not.toBe(atCapacity);
      await press('#load', 'Home');
      expect(await number('#estimated-size')).toBe(0);
    }));

  it('lowers the load of a large filter without filling it again', () =>
    visit(async ({ page, texts, picture, press }) => {
      const everything = async () => [
        await texts('#filter dd, #filter-note'),
        await picture('#bits'),
        await picture('#rates'),
      ];
      await press('#capacity', 'End');
      await press('#load', 'ArrowRight');
      const onTheWayUp = await everything();
      await press('#load', 'End');
      expect(await everything()).not.toEqual(onTheWayUp);
      // The figures are there as soon as the handler returns, and it marks the section busy if it has to measure.
      const busy = await page.$eval('#load', (slider) => {
        slider.value = '21';
        slider.dispatchEvent(new Event('input'));
        return document.getElementById('filter-results').getAttribute('aria-busy');
      });
      expect(busy).toBe('false');
      expect(await everything()).toEqual(onTheWayUp);
    }));

  it('gives each slider a name and a value', () =>
    visit(async ({ page, press }) => {
      await press('#capacity', 'ArrowRight');
      const sliders = await page.$$eval('[type=range]', (found) =>
        found.map((slider) => [slider.labels[0].textContent, slider.getAttribute('aria-valuetext')])
      );
      expect(sliders).toEqual([
        ['Capacity', '20,000 keys'],
        ['Keys added', '20,000 keys'],
      ]);
    }));

  it('says how many keys each change moved, and between which nodes', () =>
    visit(async ({ page, text, texts, number, enter, choose }) => {
      expect(await texts('#ring dd, #ring-note')).toEqual(['–', '–', expect.stringMatching(/^Nothing has moved/)]);
      const [four, five] = [owners(NODES), owners([...NODES, 'paris'])];
      const fromOslo = countKeys((i) => four[i] === 'oslo' && five[i] === 'paris');
      const moved = countKeys((i) => four[i] !== five[i]);
      await enter('#node-name', 'paris', '#add-node button');
      expect(await text('#ring-note')).toContain(`Adding paris moved ${moved} of 1,000 keys: `);
      expect(await text('#ring-note')).toContain(` ${fromOslo} from oslo to paris`);
      expect(await number('#moved-by-modulo')).toBeGreaterThan(70);
      await page.click('#nodes li:last-child button');
      expect(await text('#ring-note')).toContain(`Removing paris moved ${moved} of 1,000 keys: `);
      expect(await text('#ring-note')).toContain(` ${fromOslo} from paris to oslo`);

      await choose('virtual-nodes', 1000);
      const finer = owners(NODES, 1000);
      const reshuffled = countKeys((i) => four[i] !== finer[i]);
      expect(await text('#ring-note')).toBe(
        `Going from 12 to 1,000 points for each node moved ${reshuffled} of 1,000 keys.`
      );
      expect(await number('#moved')).toBe(Math.round(reshuffled / 10));
    }));

  it('takes a double click as one, and adds no node that was not typed', () =>
    visit(async ({ page, text, texts, enter }) => {
      await page.click('#nodes button', { count: 2 });
      await enter('#node-name', 'paris', '#add-node button', { count: 2 });
      expect(await text('#name-problem')).toBe('');
      await enter('#node-name', ' ', '#add-node button');
      expect(await text('#name-problem')).toBe('Type a name first.');
      expect(await texts('#nodes .name')).toEqual(['lima', 'tokyo', 'cairo', 'paris']);
    }));

  it('shows long names whole and as text, even on a narrow screen', () =>
    visit(
      async ({ page, texts, enter }) => {
        const names = ['cache-eu-west-1', 'cache-eu-west-2', `<b>${'x'.repeat(80)}</b>`];
        for (const name of names) await enter('#node-name', name, '#add-node button');
        expect(await texts('#nodes .name')).toEqual([...NODES, ...names]);
        const overflowing = (found) => found.filter((box) => box.scrollWidth > box.clientWidth).length;
        expect(await page.$$eval('#nodes .name, html', overflowing)).toBe(0);
      },
      { width: 320 }
    ));

  it('carries on after a name that the library refuses', () =>
    visit(async ({ page, text, texts, enter }) => {
      await page.$eval('#node-name', (input) => void (input.value = String.fromCharCode(0xd83d)));
      await page.click('#add-node button');
      expect(await text('#name-problem')).toMatch(/refused that name.*lone surrogates/);
      await enter('#node-name', 'paris', '#add-node button');
      expect(await texts('#nodes .name, #name-problem')).toEqual(['', ...NODES, 'paris']);
    }));

  it('keeps the focus in the list as nodes go, down to none', () =>
    visit(async ({ page, text, focused, enter }) => {
      await page.focus('[aria-label="Remove tokyo"]');
      for (const next of ['Remove cairo', 'Remove lima', 'Remove oslo', 'Name of the new node']) {
        await page.keyboard.press('Enter');
        expect(await focused()).toBe(next);
      }
      await enter('#node-name', 'paris', '#add-node button');
      expect(await text('#nodes')).toContain('100%');
    }));

  it('is as the visitor left it after Back', () =>
    visit(async ({ page, texts, choose, press, enter, until }) => {
      const state = async () => [
        await texts('dd, pre, .slider b, #nodes li, #ring-note'),
        await page.$$eval('[type=range], :checked', (inputs) => inputs.map(({ value }) => value)),
      ];
      const defaults = await state();
      await press('#capacity', 'ArrowRight');
      await press('#load', 'End');
      await choose('error-rate', 0.001);
      await choose('virtual-nodes', 100);
      await enter('#node-name', 'paris', '#add-node button');
      const left = await state();
      // An unload handler keeps the page out of the back-forward cache, so that it has to start again.
      await page.evaluate("addEventListener('unload', () => {})");
      await page.goto(`${page.url()}style.css`);
      await page.evaluate('setTimeout(() => history.back())');
      await until("document.title === 'bitloom playground'");
      expect(await state()).toEqual(left);
      await page.goto(`${page.url()}index.html`);
      expect(await state()).toEqual(defaults);
    }));

  const RACE_HAS_ENDED = "document.getElementById('start').textContent === 'Start the race'";

  it('races the backends to the same bits, after a race that was cancelled', () =>
    visit(async ({ text, texts, press, focused, until }) => {
      await press('#start', 'Enter');
      expect([await text('#start'), await focused()]).toEqual(['Cancel', 'start']);
      await press('#start', 'Enter');
      expect(await texts('#start, #verdict')).toEqual(['Start the race', 'Cancelled.']);
      await press('#start', 'Enter');
      await until(RACE_HAS_ENDED);
      expect([await text('#verdict'), await focused()]).toEqual(['Both backends gave the same bits.', 'start']);
      expect(await texts('.ratio')).toEqual(Array(5).fill(expect.stringMatching(/^(WASM|JS) is \d+\.\d× as fast$/)));
    }));

  it('times JavaScript alone where WASM is forbidden', () =>
    visit(
      async ({ page, text, texts, until }) => {
        expect(await text('#backend')).toBe('Running on JS, as WASM is not allowed here');
        await page.click('#start');
        await until(RACE_HAS_ENDED);
        expect(await text('#verdict')).toBe('WebAssembly is not allowed here, so JavaScript ran alone.');
        expect(await texts('.js .number')).toEqual(Array(5).fill(expect.stringMatching(/\d ns$/)));
      },
      { server: withoutWasm }
    ));
});

describe("the playground's sentence on errors", () => {
  it.each([
    [1, 10, /promise of at most 0.01% holds/],
    [1, 14, /sampling noise.*up to 20/],
    [1, 21, /promise of 0.01% is broken/],
    [1.05, 14, /Overfilled to 1.05×.*still close to/],
    [2, 900, /Overfilled to 2×.*well over/],
  ])('at a load of %d with %d errors', (load, errors, sentence) => {
    expect(explainSample({ load, errorRate: 1e-4, lookups: 100_000, errors })).toMatch(sentence);
  });
});
