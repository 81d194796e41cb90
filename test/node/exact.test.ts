import { countDistinct, findDuplicates, intersectLines, subtractLines, topLines, uniqueLines } from 'bitloom/node';
import { execFileSync } from 'child_process';
import fc from 'fast-check';
import { readdirSync } from 'fs';
import { PassThrough } from 'stream';
import { describe, expect, it } from 'vitest';
import { gzipSync } from 'zlib';
import { randomSource, range } from '../support';
import { collect, inPieces, KIB, MIB, textOf, urls, useFolder } from './support';

const { path, file } = useFolder();

/** What a line of shell prints in the test's folder. */
const sh = (line) =>
  execFileSync('sh', ['-c', line], {
    cwd: path(),
    env: { ...process.env, LC_ALL: 'C' },
    encoding: 'latin1',
    maxBuffer: 64 * MIB,
  });

async function expectPrinted(job, line) {
  const { text, ...result } = await collect(job);
  expect(text === sh(line), line).toBe(true);
  return result;
}

/** Lines of the form `number key`, whose keys are drawn by `pick` from a repeatable source. */
function seeded(count, seed, pick) {
  const random = randomSource(seed);
  return textOf(range(count, () => pick(random)).map((key) => `${key % 3} ${key.toString(36)}${'é'.repeat(key % 13)}`));
}

const SPREADS = {
  even: (random) => random() % 12_000,
  skewed: (random) => (random() % 3 ? Math.floor(2 ** 32 / (random() + 1)) : random() % 50_000),
};
const LIMITS = [{ memory: 64 * KIB, threads: 1 }, { memory: MIB, threads: 2 }, { threads: 1 }];
const CASES = [...LIMITS.map((limits) => ['even', limits]), ['skewed', LIMITS[0]]];

describe.each(CASES)('on %s input with %j', (spread, limits) => {
  const [a, b] = [1, 2].map((seed) => seeded(24_000 / seed, seed, SPREADS[spread]));
  const options = (output, more = {}) => ({ ...limits, ...more, output, tempDir: path() });

  it('uniq and dups agree with awk', async () => {
    const input = file('a', a);
    const counted = (least) =>
      `awk '!n[$0]++ { line[i++] = $0 } END { for (j = 0; j < i; j++) if (n[line[j]] >= ${least}) print n[line[j]] "\\t" line[j] }' a`;
    const result = await expectPrinted((output) => uniqueLines(input, options(output)), `awk '!seen[$0]++' a`);
    await expectPrinted((output) => uniqueLines(input, options(output, { count: true })), counted(1));
    await expectPrinted((output) => findDuplicates(input, options(output)), `${counted(2)} | cut -f 2`);
    const [distinct, repeated] = ['sort -u a | wc -l', 'sort a | uniq -d | wc -l'].map((line) => Number(sh(line)));
    expect(result).toEqual({ lines: 24_000, distinct, repeated });
    expect(readdirSync(path())).toEqual(['a']);
  });

  it('top and count agree with sort', async () => {
    const input = file('a', a);
    const ranked = `sort a | uniq -c | sort -s -k 1,1nr | sed 's/^ *//; s/ /\t/' | head -n 300`;
    await expectPrinted((output) => topLines(input, options(output, { n: 300 })), ranked);
    expect(await countDistinct(inPieces(gzipSync(a), 50_000), { ...limits, field: 2 })).toBe(
      Number(sh(`cut -d ' ' -f 2 a | sort -u | wc -l`))
    );
  });

  it.each([
    ['intersect', intersectLines, '-12'],
    ['subtract', subtractLines, '-23'],
  ])('%s agrees with comm, in the order of the first file', async (_, compare, columns) => {
    const inputs = [file('a', a), file('b', b)];
    sh(`sort -u a > a.sorted; sort -u b | comm ${columns} a.sorted - > wanted`);
    const inOrder = `awk 'NR == FNR { wanted[$0]; next } $0 in wanted && !seen[$0]++' wanted a`;
    const result = await expectPrinted((output) => compare(...inputs, options(output)), inOrder);
    expect(result).toEqual({ lines: 24_000, selected: Number(sh('wc -l < wanted')) });
  });

  it('a field picks the key, and its first record is printed', async () => {
    const input = file(
      'a',
      a.replace(/^\d/gm, (_, at) => 'x'.repeat(1 + (at % 50)))
    );
    await expectPrinted((output) => uniqueLines(input, options(output, { field: 2 })), `awk '!seen[$2]++' a`);
    const repeats = `awk 'NR == FNR { n[$2]++; next } n[$2] > 1 && !seen[$2]++' a a`;
    await expectPrinted((output) => findDuplicates(input, options(output, { field: 2 })), repeats);
    const shared = `awk 'NR == FNR { inB[$2]; next } $2 in inB && !seen[$2]++' b a`;
    await expectPrinted((output) => intersectLines(input, file('b', b), options(output, { field: 2 })), shared);
  });
});

describe('exact jobs', () => {
  const printed = async (job, inputs, options) =>
    (await collect((output) => job(...inputs, { ...options, output }))).text;

  it('agree with Set on any short lists, whatever their bytes', async () => {
    const lines = fc.array(fc.stringOf(fc.constantFrom('a', ' ', '\x80', '\0\0'), { minLength: 1, maxLength: 2 }));
    const property = fc.asyncProperty(lines, lines, async (a, b) => {
      const inputs = [a, b].map((each, i) => file(String(i), Buffer.from(`\n\n${each.join('\r\n')}`, 'latin1')));
      const unique = [...new Set(a)];
      expect(await printed(uniqueLines, inputs.slice(0, 1))).toBe(textOf(unique));
      expect(await printed(intersectLines, inputs)).toBe(textOf(unique.filter((line) => b.includes(line))));
      expect(await printed(subtractLines, inputs)).toBe(textOf(unique.filter((line) => !b.includes(line))));
    });
    await fc.assert(property, { numRuns: 40 });
  });

  it('keep the longest lines in order', async () => {
    const long = ['a', 'b', 'c'].map((end) => end.padStart(4 * MIB, 'x'));
    const lines = [...urls(999), long[0], 'y', long[1], long[0], long[2], ...urls(2000)];
    const text = await printed(uniqueLines, [file('in', textOf(lines))], { memory: 64 * KIB });
    expect(text === textOf([...new Set(lines)])).toBe(true);
  });

  it('print a CSV header once, and only above records', async () => {
    const [a, b] = [file('a', 'id,Mail\n1,x\n"2\n2",y\n3,x\n'), file('b', 'mail;z\nx;1\n')];
    expect(await printed(uniqueLines, [[a, a]], { csv: 'mail' })).toBe('id,Mail\n1,x\n"2\n2",y\n');
    expect(await printed(subtractLines, [a, b], { csv: 'mail' })).toBe('id,Mail\n"2\n2",y\n');
    expect(await printed(intersectLines, [b, a], { csv: 'mail' })).toBe('mail;z\nx;1\n');
    expect(await printed(topLines, [a], { csv: 'mail' })).toBe('2\tx\n1\ty\n');
  });

  it.each([64 * KIB, 256 * MIB])('print a line of a hosts file once, in %i bytes', async (memory) => {
    const text = textOf(range(3000, (i) => `0.0.0.0 a${i}.example b${i}.example`));
    const input = file('in', text + text.toUpperCase());
    expect(await printed(uniqueLines, [input], { hosts: true, memory })).toBe(text);
    expect(await printed(findDuplicates, [input], { hosts: true, memory })).toBe(text);
    expect(await countDistinct(input, { hosts: true, memory })).toBe(6000);
  });

  it('read another encoding, and end lines at CR, when told to', async () => {
    const input = file('in', Buffer.from('\ufeffé\rb\ré\r', 'utf16le'));
    await expect(topLines(input)).rejects.toThrow('--encoding utf-16le');
    expect((await topLines(input, { encoding: 'utf-16le', n: 1 })).top).toEqual([{ key: 'é', count: 2 }]);
  });

  it('need no temporary folder while all fits in memory', async () => {
    const options = { count: true, threads: 2, tempDir: path('none') };
    expect(await printed(uniqueLines, [file('in', 'b\na\nb\n')], options)).toBe('2\tb\n1\ta\n');
  });

  it.each([1, 2])('uniq prints each line as it arrives, on %i threads', async (threads) => {
    const [input, output] = [new PassThrough(), new PassThrough()];
    const done = uniqueLines(input, { output, threads });
    for (const [typed, shown] of [
      ['a\n', 'a\n'],
      ['a\nb\nc', 'b\n'],
      ['d\n', 'cd\n'],
    ]) {
      input.write(typed);
      expect(String(await new Promise((resolve) => output.once('data', resolve)))).toBe(shown);
    }
    input.end();
    expect(await done).toEqual({ lines: 4, distinct: 3, repeated: 1 });
  });

  it.each(['reading', 'comparing', 'writing'])('stop at an abort while %s, and close their files', async (stage) => {
    const input = file('in', textOf(urls(20_000)));
    const controller = new AbortController();
    const onProgress = (progress) => progress.stage === stage && controller.abort();
    const before = readdirSync('/dev/fd').length;
    const job = printed(uniqueLines, [input], { memory: 64 * KIB, signal: controller.signal, onProgress });
    await expect(job).rejects.toMatchObject({ name: 'AbortError' });
    expect(readdirSync('/dev/fd').length).toBeLessThanOrEqual(before);
  });

  it('refuse a missing second input and unknown options', async () => {
    await expect(subtractLines(file('in', 'a'))).rejects.toThrow('each of the two inputs');
    await expect(topLines(path('in'), { n: 0 })).rejects.toThrow('n must be');
    await expect(countDistinct(path('in'), { count: true })).rejects.toThrow('an option must be');
  });
});
