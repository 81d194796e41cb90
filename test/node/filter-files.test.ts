import { BloomFilter, FormatError, ScalableBloomFilter, xxhash64 } from 'bitloom';
import { filterFromStream, filterInfo, filterToStream, loadFilter, mergeFilters } from 'bitloom/node';
import { saveFilter, verifyFilter } from 'bitloom/node';
import { createReadStream, readdirSync } from 'fs';
import { relative } from 'path';
import { Readable } from 'stream';
import { ReadableStream } from 'stream/web';
import { describe, expect, it } from 'vitest';
import { BACKENDS, inFreshNode } from '../support';
import { EARLIER, expectFileOf, filterOf, inPieces, urls, useFolder, withPageZeroed } from './support';

const { path, file } = useFolder();
const keys = urls(3000);

describe.each([
  ['tiny textbook', { bits: 100, hashes: 3 }],
  ['odd textbook', { bits: 9_000_003, hashes: 4, seed: 9 }],
  ['one-page', { capacity: 3000, errorRate: 0.01 }],
  ['20 MB', { capacity: 8e6 }],
])('a %s filter', (_, shape) => {
  const filter = filterOf(keys, shape);
  const saved = filter.toBytes();

  it.each(BACKENDS)('goes through a stream on %s', async (backend) => {
    const loaded = await filterFromStream(inPieces(saved, saved.length < 1e4 ? 7 : 70_001), { backend });
    expect(loaded.backend).toBe(backend);
    expect(loaded.equals(filter)).toBe(true);
    expect(Buffer.concat([...filterToStream(loaded)]).equals(saved)).toBe(true);
  });

  it('goes through a file', async () => {
    await saveFilter(filter, path('f'));
    expectFileOf(path('f'), filter);
    expect((await loadFilter(path('f'))).equals(filter)).toBe(true);
  });

  it('is described and verified', async () => {
    const { bits, hashes, seed, byteLength: bytes } = filter;
    const target = 'bits' in shape ? {} : { capacity: filter.capacity, errorRate: filter.errorRate, overfill: false };
    const info = {
      kind: 'BloomFilter',
      format: 2,
      ...target,
      layout: 'bits' in shape ? 'textbook' : 'paged',
      bits,
      hashes,
      seed,
      bytes,
      fileBytes: saved.length,
    };
    expect(await filterInfo(file('f', saved))).toEqual(info);
    expect(await verifyFilter(createReadStream(path('f')))).toMatchObject({
      ...info,
      estimatedSize: filter.estimateSize(),
      estimatedErrorRate: filter.estimateErrorRate(),
    });
  });

  it('is the merge of its thirds, written over one of them', async () => {
    const thirds = [0, 1000, 2000].map((at) => file(`f${at}`, filterOf(keys.slice(at, at + 1000), shape).toBytes()));
    expect(await mergeFilters(thirds, thirds[1])).toMatchObject({ estimatedSize: filter.estimateSize() });
    expectFileOf(thirds[1], filter);
  });
});

describe('saveFilter', () => {
  it('leaves the last of overlapping saves, however the path is spelt', async () => {
    const last = filterOf(keys);
    const slow = saveFilter(filterOf(keys, { capacity: 2e7 }), path('f'));
    const aborted = saveFilter(last, path('f'), { signal: AbortSignal.abort() }).catch(({ name }) => name);
    await Promise.all([slow, saveFilter(last, relative('.', path('f')))]);
    expect(await aborted).toBe('AbortError');
    expectFileOf(path('f'), last);
    expect(readdirSync(path())).toEqual(['f']);
  });

  it('takes any structure with toBytes, and nothing else', async () => {
    const scalable = new ScalableBloomFilter();
    scalable.addMany(keys);
    await saveFilter(scalable, path('f'));
    await expect(saveFilter(new Set(), path('f'))).rejects.toThrow('filter must be a filter or a BitArray');
    expectFileOf(path('f'), scalable);
  });
});

describe('damaged data', () => {
  const saved = filterOf(keys, { capacity: 1e6 }).toBytes();

  it.each([
    ['empty', saved.subarray(0, 0), 'it is empty'],
    ['cut inside the header', saved.subarray(0, 30), 'cut short'],
    ['a byte short', saved.subarray(0, -1), 'cut short'],
    ['a byte long', Buffer.concat([saved, Buffer.alloc(1)]), 'too long'],
    ['missing a page', withPageZeroed(saved, 300), 'page 300 is damaged'],
  ])('that is %s is refused by every reader', async (_, bytes, message) => {
    const bad = file('bad', bytes);
    const merge = () => mergeFilters([file('good', saved), bad], file('out', EARLIER.toBytes()));
    for (const read of [() => filterFromStream([bytes]), () => loadFilter(bad), () => verifyFilter(bad), merge]) {
      const error = await read().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(FormatError);
      expect(error.message).toContain(message);
      expect(error.message).not.toContain(path('out'));
    }
    expectFileOf(path('out'), EARLIER);
    expect(readdirSync(path()).sort()).toEqual(['bad', 'good', 'out']);
  });

  it('with a header that claims 128 GiB allocates next to nothing', () => {
    const header = Buffer.from(saved.slice(0, 76));
    header.writeDoubleLE(2 ** 40, 24);
    header.writeUInt32LE(Number(xxhash64(header.subarray(0, 72)) & 0xffffffffn), 72);
    const { message, allocated } = inFreshNode(`
      let allocated = 0;
      WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
        construct: (Memory, [size]) => ((allocated += size.initial * 65536), new Memory(size)),
      });
      require('bitloom/node').filterFromStream([Buffer.from('${header.toString('hex')}', 'hex')]).catch(({ message }) =>
        console.log(JSON.stringify({ message, allocated: allocated + process.memoryUsage().arrayBuffers })));`);
    expect(message).toContain('cut short');
    expect(allocated).toBeLessThan(8e6);
  });
});

describe('filterFromStream', () => {
  const filter = filterOf(keys);

  it('reads Node streams, and web streams that cannot be iterated', async () => {
    expect((await filterFromStream(Readable.from(filterToStream(filter)))).equals(filter)).toBe(true);
    const web = new ReadableStream({
      start(controller) {
        controller.enqueue(filter.toBytes());
        controller.close();
      },
    });
    expect((await filterFromStream({ getReader: () => web.getReader() })).equals(filter)).toBe(true);
  });

  it('refuses what is not a stream of bytes', async () => {
    await expect(filterFromStream(filter.toBytes())).rejects.toThrow('stream must be');
    await expect(filterFromStream(['text'])).rejects.toThrow('a piece of the stream must be');
  });
});

it('mergeFilters names the files that differ in shape', async () => {
  const [a, b] = [1, 2].map((seed) => file(`f${seed}`, new BloomFilter({ capacity: 10, seed }).toBytes()));
  await expect(mergeFilters([a, b], path('out'))).rejects.toThrow(/f1 \(.*seed 1\) and .*f2 \(.*seed 2\) differ/);
});
