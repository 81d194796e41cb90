import { BloomFilter } from 'bitloom';
import { RedisBloomFilter } from 'bitloom/redis';
import fc from 'fast-check';
import { inspect } from 'util';
import { describe, expect, it } from 'vitest';
import { anyKey, BACKENDS, range, sum } from '../support';
import { beforeCommand, failure, keysOf, MEDIUM, sameBytes, useRedis } from './support';

for (const kind of ['server', 'cluster'] as const) {
  describe(`on a ${kind}`, () => {
    const redis = useRedis(kind);
    const create = (options = MEDIUM, name = 'f') => RedisBloomFilter.create(redis.client, name, options);

    for (const backend of BACKENDS) {
      it(`answers and ends up as a local filter does, with ${backend}`, async () => {
        const targets = fc.record({
          capacity: fc.constantFrom(1, 30, 5000, 300_000),
          errorRate: fc.constantFrom(0.6, 0.05, 0.01, 1e-3, 1e-6, 1e-13),
          seed: fc.constantFrom(0, 7, 0xffffffff),
        });
        const calls = fc.oneof(
          fc.tuple(fc.constantFrom('add', 'has'), anyKey),
          fc.tuple(fc.constantFrom('addMany', 'hasMany'), fc.array(anyKey)),
          fc.tuple(fc.constantFrom('addMany', 'hasMany'), fc.array(fc.nat(200), { maxLength: 150, size: 'max' }))
        );
        const property = fc.asyncProperty(targets, fc.array(calls, { minLength: 5 }), async (target, steps) => {
          const local = new BloomFilter({ ...target, overfill: true });
          const filter = await create({ ...target, backend, overfill: true });
          for (const name of ['bits', 'hashes', 'byteLength', 'seed']) expect(filter[name]).toBe(local[name]);
          for (const [method, argument] of steps)
            expect(await filter[method](argument)).toEqual(local[method](argument));
          const copy = await filter.download();
          expect([filter.backend, copy.backend]).toEqual([backend, backend]);
          expect(sameBytes(copy.toBytes(), local.toBytes())).toBe(true);
          await filter.destroy();
        });
        await fc.assert(property, { numRuns: 40 });
      });
    }

    for (const errorRate of [0.01, 1e-4]) {
      it(`agrees with a local filter on sparse and dense batches at ${errorRate}`, async () => {
        const local = new BloomFilter({ ...MEDIUM, errorRate });
        const filter = await create({ ...MEDIUM, errorRate });
        for (const count of [2, 700, 4000, 9000, 10_000, 100_000]) {
          const keys = [...keysOf(count), ...keysOf(count / 2)];
          expect(sameBytes(await filter.hasMany(keys), local.hasMany(keys))).toBe(true);
          const wasNew = Uint8Array.from(keys, (key) => +local.add(key));
          expect(sameBytes(await filter.addEach(keys), wasNew)).toBe(true);
          expect(await filter.estimateSize()).toBe(local.estimateSize());
          expect(await filter.estimateErrorRate()).toBe(local.estimateErrorRate());
        }
        expect((await filter.download()).equals(local)).toBe(true);
      });
    }

    it('loses nothing when dense batches and single keys cross', async () => {
      const filter = await create();
      const other = await RedisBloomFilter.open(redis.connect(), 'f');
      const batches = range(4, (i) => keysOf(30_000, `batch${i}`));
      const singles = keysOf(500);
      await Promise.all([
        ...batches.map((keys, i) => (i % 2 ? filter : other).addMany(keys)),
        ...singles.map((key) => other.add(key)),
      ]);
      expect((await filter.download()).equals(BloomFilter.from([...batches.flat(), ...singles], MEDIUM))).toBe(true);
    });

    it('prints as one line, without its client', async () => {
      expect(inspect(await create())).toMatch(/^RedisBloomFilter \{ name: "f", byteLength: \d+, [^\n]* \}$/);
    });

    it('keeps filters apart whatever their names hold', async () => {
      const names = ['a', 'a:0', 'a:meta', '{a}', '%7Ba%7D', 'a*', '[a]?', '}{', "']] \r\n", 'ключ😀', '__proto__'];
      const filters = await Promise.all(names.map((name) => create({ capacity: 100 }, name)));
      await Promise.all(filters.map((filter) => filter.add(filter.name)));
      for (const [i, filter] of filters.entries()) {
        expect([...(await filter.hasMany(names))]).toEqual(range(names.length, (j) => +(i === j)));
        await RedisBloomFilter.destroy(redis.client, names[i]);
      }
      expect(await redis.keys()).toEqual([]);
    });

    for (const options of [
      { keyPrefix: 'app:' },
      { keyPrefix: '{app}' },
      { enableAutoPipelining: true },
      { stringNumbers: true },
      { lazyConnect: true },
    ]) {
      it(`works through a client with ${JSON.stringify(options)}`, async () => {
        const client = redis.connect(kind === 'cluster' && options.stringNumbers ? { redisOptions: options } : options);
        const filter = await RedisBloomFilter.create(client, 'f', MEDIUM);
        expect(await filter.addMany(keysOf(100))).toBe(100);
        expect(await filter.addMany(keysOf(50_000))).toBe(49_900);
        expect(await Promise.all([filter.has('key-1'), filter.has('other')])).toEqual([true, false]);
        const suffixes = [0, 1, 2, 3, 4, 'meta'];
        expect(await redis.keys()).toEqual(suffixes.map((suffix) => `${options.keyPrefix ?? ''}bitloom:f:${suffix}`));
        await filter.destroy();
        expect(await redis.keys()).toEqual([]);
      });
    }

    it('carries on after the server forgets its scripts', async () => {
      const filter = await create();
      await filter.addMany(keysOf(100));
      await Promise.all(redis.servers.map(({ admin }) => admin.script('FLUSH')));
      expect(await filter.addMany(keysOf(200))).toBe(100);
    });
  });
}

describe('batches', () => {
  const redis = useRedis('server');
  const create = (options = MEDIUM) => RedisBloomFilter.create(redis.client, 'f', options);

  it('may be typed arrays, sets and iterators of more than a round', async () => {
    const filter = await create();
    const local = new BloomFilter(MEDIUM);
    const numbers = Int32Array.from(range(2 ** 20 + 1));
    expect(await filter.addMany(numbers.values())).toBe(local.addMany(numbers));
    const shifted = numbers.map((value) => value + 500_000);
    expect(sameBytes(await filter.hasMany(shifted), local.hasMany(shifted))).toBe(true);
    expect(await filter.hasMany(new Set([1n, -1]))).toEqual(local.hasMany([1, -1]));
    expect([await filter.addMany([]), await filter.hasMany([])]).toEqual([0, new Uint8Array(0)]);
  });

  for (const method of ['addMany', 'addEach']) {
    it(`keep what a generator yielded to ${method} before it threw`, async () => {
      const filter = await create();
      const broken = new Error('the source broke');
      function* keys(count) {
        for (let key = 0; key < count; key++) yield key;
        throw broken;
      }
      for (const count of [0, 3, 500_000]) {
        expect(await failure(filter[method](keys(count)))).toBe(broken);
        expect(sum(await filter.hasMany(range(count)))).toBe(count);
      }
    });
  }

  it('close a generator that they stop reading', async () => {
    const filter = await create({ capacity: 100 });
    let closed = 0;
    function* endless(make) {
      try {
        for (let i = 0; ; i++) yield make(i);
      } finally {
        closed++;
      }
    }
    expect((await failure(filter.addMany(endless(() => null)))).message).toContain('got null');
    expect((await failure(filter.addMany(endless(String)))).message).toContain('is full');
    expect(closed).toBe(2);
  });

  it('may be lines of text, which are keys as they are for a local filter', async () => {
    const filter = await create();
    const local = new BloomFilter(MEDIUM);
    const lines = (count) => Buffer.from(`\ufeff${keysOf(count).join('\r\n\n  ')}\n\n${'long'.repeat(20_000)}\n \n`);
    for (const [text, options] of [[lines(3)], [lines(30_000)], [lines(50), { trim: false }], [Buffer.alloc(0)]]) {
      expect(sameBytes(await filter.hasLines(text, options), local.hasLines(text, options))).toBe(true);
      expect(await filter.addLines(text, options)).toBe(local.addLines(text, options));
    }
    expect((await filter.download()).equals(local)).toBe(true);
    expect((await failure(filter.addLines('text'))).message).toMatch(/^lines must be/);
  });

  it('may be reused as soon as the call returns', async () => {
    const filter = await create();
    const keys = keysOf(100);
    const adding = filter.addMany(keys);
    keys.fill('other');
    await adding;
    expect(sum(await filter.hasMany(keysOf(100)))).toBe(100);
  });

  it('take one command a string, and a key takes one', async () => {
    const filter = await create();
    const { admin } = redis.servers[0];
    const commandsOf = async (work) => {
      await admin.config('RESETSTAT');
      await work();
      const stats = await admin.info('commandstats');
      return sum([...stats.matchAll(/cmdstat_eval\w*:calls=(\d+)/g)].map((match) => +match[1]));
    };
    expect(await commandsOf(() => filter.add('one'))).toBe(1);
    expect(await commandsOf(() => filter.has('one'))).toBe(1);
    expect(await commandsOf(() => filter.addMany(keysOf(1000)))).toBe(5);
  });

  it('keep a key that another client adds between their read and their write', async () => {
    const target = { capacity: 10_000 };
    const other = await create(target);
    const client = redis.connect();
    const filter = await RedisBloomFilter.open(client, 'f');
    const adding = filter.addMany(keysOf(1000));
    beforeCommand(client, 'bitloom:f:0', () => other.addMany(['between', 'key-5']));
    expect(await adding).toBe(999);
    expect((await other.download()).equals(BloomFilter.from([...keysOf(1000), 'between'], target))).toBe(true);
  });

  it('reject bad arguments by name, and store nothing', async () => {
    const { client } = redis;
    const messageOf = async (promise) => (await failure(promise)).message;
    expect(await messageOf(RedisBloomFilter.create({}, 'f', MEDIUM))).toMatch(/^client must be an ioredis/);
    expect(await messageOf(RedisBloomFilter.open(undefined, 'f'))).toMatch(/^client .* got undefined/);
    expect(await messageOf(RedisBloomFilter.open(client, 5))).toBe('name must be a string, got 5');
    expect(await messageOf(RedisBloomFilter.destroy(client, ''))).toMatch(/^name must be/);
    expect(await messageOf(create({ capacity: 0 }))).toMatch(/^capacity .* got 0/);
    expect(await messageOf(create({ capacity: 1e13 }))).toMatch(/256 GiB/);
    expect(await messageOf(create({ capacity: 1, seed: -1 }))).toMatch(/^seed .* got -1/);
    expect(await messageOf(create({ capacity: 1, backend: 'gpu' }))).toMatch(/^backend .* got "gpu"/);
    expect(await messageOf(create({ capacity: 1, overfill: 'yes' }))).toMatch(/^overfill .* got "yes"/);
    expect(await messageOf(create({ capacity: 1, errorrate: 0.1 }))).toMatch(/got "errorrate"/);
    expect(await redis.keys()).toEqual([]);
    const filter = await create();
    expect(await messageOf(filter.add(1.5))).toMatch(/got 1.5/);
    expect(await messageOf(filter.has(undefined))).toMatch(/^key .* got undefined/);
    expect(await messageOf(filter.addMany('text'))).toMatch(/^batch must be/);
    expect(await messageOf(filter.hasMany(new Uint8Array(2)))).toMatch(/^batch must be/);
    expect(await messageOf(filter.addMany(['good', null]))).toMatch(/got null/);
    expect(await messageOf(filter.download(5))).toBe('path must be a path, got 5');
    expect(await filter.has('good')).toBe(false);
  });
});
