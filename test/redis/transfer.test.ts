import { BitArray, BloomFilter, FormatError } from 'bitloom';
import * as pure from 'bitloom/js';
import { RedisBloomFilter } from 'bitloom/redis';
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'fs';
import { join } from 'path';
import { describe, expect, it } from 'vitest';
import { BACKENDS, sum } from '../support';
import { codeOf, failure, keysOf, MEDIUM, sameBytes, useRedis } from './support';

for (const kind of ['server', 'cluster'] as const) {
  describe(`on a ${kind}`, () => {
    const redis = useRedis(kind);
    const upload = (source, options?) => RedisBloomFilter.upload(redis.client, 'f', source, options);
    const fileOf = (bytes) => {
      const path = join(mkdtempSync(join(redis.folder, 'case-')), 'filter.bloom');
      writeFileSync(path, bytes);
      return path;
    };

    for (const backend of BACKENDS) {
      for (const capacity of [1, 10_000, 1_000_000, 15_000_000]) {
        it(`gives back the bytes of a filter or file of capacity ${capacity}, with ${backend}`, async () => {
          const keys = keysOf(Math.min(capacity, 20_000));
          const local = BloomFilter.from(keys, { capacity, seed: 0xfffffffe });
          const bytes = local.toBytes();
          for (const source of [local, fileOf(bytes)]) {
            const filter = await upload(source, { backend });
            const opened = await RedisBloomFilter.open(redis.client, 'f', { backend });
            expect(sum(await opened.hasMany(keys))).toBe(keys.length);
            expect(sameBytes((await opened.download()).toBytes(), bytes)).toBe(true);
            const path = fileOf(BloomFilter.from(['to be replaced']).toBytes());
            await filter.download(path);
            expect(sameBytes(readFileSync(path), bytes)).toBe(true);
            await filter.destroy();
          }
        });
      }
    }

    it('uploads saved bytes, and a filter from another entry of the package', async () => {
      const local = pure.BloomFilter.from(keysOf(100));
      for (const source of [local, local.toBytes()]) {
        const filter = await upload(source);
        expect(sameBytes((await filter.download()).toBytes(), local.toBytes())).toBe(true);
        await filter.destroy();
      }
    });

    it('uploads the keys that a filter had at the call', async () => {
      const local = BloomFilter.from(keysOf(1000), MEDIUM);
      const size = local.estimateSize();
      const uploading = upload(local);
      local.clear();
      const filter = await uploading;
      expect(sum(await filter.hasMany(keysOf(1000)))).toBe(1000);
      expect(await filter.estimateSize()).toBe(size);
    });

    it('never uploads over a filter, and creates over an upload only with its options', async () => {
      await upload(BloomFilter.from(['kept'], MEDIUM));
      expect(await codeOf(upload(new BloomFilter(MEDIUM)))).toBe('EXISTS');
      expect(await codeOf(RedisBloomFilter.create(redis.client, 'f', { capacity: 5 }))).toBe('EXISTS');
      expect(await (await RedisBloomFilter.create(redis.client, 'f', MEDIUM)).has('kept')).toBe(true);
    });

    it('keeps nothing of a source that it refuses', async () => {
      const bytes = BloomFilter.from(keysOf(1000), MEDIUM).toBytes();
      expect(await failure(upload(fileOf(bytes.subarray(0, -1))))).toBeInstanceOf(FormatError);
      bytes[bytes.length - 10_000] ^= 1;
      expect((await failure(upload(fileOf(bytes)))).message).toMatch(/filter\.bloom: page \d+ is damaged/);
      expect(await codeOf(upload(join(redis.folder, 'missing')))).toBe('ENOENT');
      expect((await failure(upload(new BloomFilter({ bits: 100, hashes: 3 })))).message).toContain('{ bits, hashes }');
      expect((await failure(upload(new BitArray(8)))).message).toContain('it is a BitArray');
      expect((await failure(upload(null))).message).toMatch(/^source must be .* got null/);
      expect(await redis.keys()).toEqual([]);
    });

    it('downloads over a file that is not a filter only with force', async () => {
      const filter = await upload(BloomFilter.from(['key']));
      const path = fileOf('a list');
      expect((await failure(filter.download(path))).message).toContain('force');
      expect(readFileSync(path, 'utf8')).toBe('a list');
      await filter.download(path, { force: true });
      expect(BloomFilter.fromBytes(readFileSync(path)).has('key')).toBe(true);
    });

    it('uploads the file that an earlier download is still writing', async () => {
      const filter = await upload(BloomFilter.from(['new'], MEDIUM));
      const path = fileOf(BloomFilter.from(['old']).toBytes());
      const [, copy] = await Promise.all([filter.download(path), RedisBloomFilter.upload(redis.client, 'copy', path)]);
      expect([...(await copy.hasMany(['old', 'new']))]).toEqual([0, 1]);
    });

    it('leaves the old file when a download fails', async () => {
      const filter = await upload(new BloomFilter(MEDIUM));
      await redis.client.del('bitloom:f:4');
      const path = fileOf('old');
      expect(await codeOf(filter.download(path, { force: true }))).toBe('DATA_LOST');
      expect([readdirSync(join(path, '..')), readFileSync(path, 'utf8')]).toEqual([['filter.bloom'], 'old']);
    });
  });
}
