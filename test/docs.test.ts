import { execFileSync } from 'child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { dirname, join } from 'path';
import { afterAll, describe, expect, test } from 'vitest';

const PAGES = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

const project = mkdtempSync(join(tmpdir(), 'bitloom-docs-'));
mkdirSync(join(project, 'node_modules'));
symlinkSync(process.cwd(), join(project, 'node_modules/bitloom'), 'junction');
afterAll(() => rmSync(project, { recursive: true }));

/** Turns each line of the form `expression; // => value` into an assertion. */
function withAssertions(sample) {
  const checked = sample.replace(/^(\s*)(.+); \/\/ => (.+)$/gm, '$1assertSame($2, $3);');
  return `import { deepStrictEqual as assertSame } from 'assert';\n${checked}`;
}

function anchorsOf(page) {
  const headings = [...readFileSync(page, 'utf8').matchAll(/^#+ (.+)$/gm)];
  return headings.map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replace(/ /g, '-')
  );
}

describe.each(PAGES)('%s', (page) => {
  const text = readFileSync(page, 'utf8');

  [...text.matchAll(/^```js\n([^]*?)^```/gm)].forEach(([, sample], index) => {
    test(`sample ${index + 1} runs and gives the values that it shows`, () => {
      const cwd = mkdtempSync(join(project, 'sample-'));
      writeFileSync(join(cwd, 'sample.mjs'), withAssertions(sample));
      expect(() => execFileSync(process.execPath, ['sample.mjs'], { cwd, stdio: 'pipe' })).not.toThrow();
    });
  });

  test('links lead somewhere', () => {
    const links = [...text.replace(/^```[^]*?^```/gm, '').matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)];
    const broken = links.filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});
