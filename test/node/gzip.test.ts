import { buildFilter, findDuplicates } from 'bitloom/node';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { gzipSync } from 'zlib';
import { expectFileOf, filterOf, inPieces, MIB, textOf, urls, useFolder } from './support';

const { path, file } = useFolder();
const member = (count, first) => gzipSync(textOf(urls(count, first)));

it.each([1, 512, 3 * MIB])('gzip members are all read when %i zeros follow each', async (zeros) => {
  const padded = [0, 50_000].flatMap((first) => [member(50_000, first), Buffer.alloc(zeros)]);
  await buildFilter(file('in', Buffer.concat(padded)), path('out'));
  expectFileOf(path('out'), filterOf([...urls(50_000), ...urls(50_000, 50_000)]));
});

it('gzip members are all read, wherever the pieces and the padding end', async () => {
  const members = fc.array(fc.tuple(fc.nat(30), fc.nat(4)), { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(members, fc.constantFrom(1, 2, 7, 20, 1e4), async (sizes, pieceBytes) => {
    const bytes = Buffer.concat(sizes.flatMap(([lines, zeros], i) => [member(lines, 100 * i), Buffer.alloc(zeros)]));
    const lines = sizes.reduce((sum, [count]) => sum + count, 0);
    expect(await findDuplicates(inPieces(bytes, pieceBytes))).toEqual({ lines, distinct: lines, repeated: 0 });
  });
  await fc.assert(property, { numRuns: 40 });
});

it.each([
  ['text', 'more\n'],
  ['zeros and then text', '\0\0more\n'],
  ['zeros and then a single byte', '\0\0m'],
  ['zeros and then half a member', `\0${member(100, 0).toString('latin1', 0, 200)}`],
])('gzip that is followed by %s is an error', async (_, rest) => {
  const input = file('in', Buffer.concat([member(10, 0), Buffer.from(rest, 'latin1')]));
  await expect(findDuplicates(input)).rejects.toThrow('in: damaged gzip data');
});

it('a stream that fails inside gzip data fails the job with its own error', async () => {
  async function* failing() {
    yield member(1000, 0).subarray(0, 500);
    throw new Error('the connection was lost');
  }
  await expect(findDuplicates(failing())).rejects.toThrow('the connection was lost');
});
