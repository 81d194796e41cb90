import { BloomFilter } from 'bitloom';
import { RedisBloomFilter, RedisFilterError } from 'bitloom/redis';
import { describe, expect, it } from 'vitest';
import { range, sum } from '../support';
import { until } from './servers';
import { beforeCommand, codeOf, failure, keysOf, MEDIUM, useRedis } from './support';

/** Starts `work` and holds it before its first command for `key`. Returns a function that lets it go on. */
async function held(client, key, work) {
  let outcome;
  const release = await new Promise((reached) => {
    beforeCommand(client, key, () => new Promise(reached));
    outcome = work(client);
  });
  return () => (release(), outcome);
}

for (const kind of ['server', 'cluster'] as const) {
  describe(`on a ${kind}`, () => {
    const redis = useRedis(kind);
    const create = (options = MEDIUM, client = redis.client) => RedisBloomFilter.create(client, 'f', options);
    const open = () => RedisBloomFilter.open(redis.client, 'f');
    const destroy = (client = redis.client) => RedisBloomFilter.destroy(client, 'f');

    it('does not open a name that was never created', async () => {
      const error = await failure(open());
      expect(error).toBeInstanceOf(RedisFilterError);
      expect([error.code, error.message]).toEqual(['NOT_FOUND', 'filter "f" does not exist']);
    });

    it('creates again with the same parameters only, and keeps the keys', async () => {
      await (await create()).add('kept');
      for (const change of [{ capacity: 1_000_001 }, { errorRate: 0.001 }, { seed: 1 }, { overfill: true }]) {
        const error = await failure(create({ ...MEDIUM, ...change }));
        expect(error.code).toBe('EXISTS');
        expect(error.message).toContain('(capacity 1000000, errorRate 0.01, seed 0)');
      }
      expect(await (await create({ capacity: 1_000_000 })).has('kept')).toBe(true);
    });

    it('gives clients that create at once the same filter', async () => {
      const createAndAdd = async (i) => (await create(MEDIUM, redis.connect())).add(i);
      expect(sum(await Promise.all(range(8, createAndAdd)))).toBe(8);
      expect(sum(await (await open()).hasMany(range(8)))).toBe(8);
    });

    it('lets one of the clients that create at once with different parameters succeed', async () => {
      const outcomes = await Promise.allSettled(range(4, (seed) => create({ ...MEDIUM, seed }, redis.connect())));
      expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual(['EXISTS', 'EXISTS', 'EXISTS', undefined]);
    });

    it('makes open wait for a creation under way', async () => {
      const resume = await held(redis.connect(), 'bitloom:f:3', (client) => create(MEDIUM, client));
      setTimeout(resume, 100);
      expect(await (await open()).has('key')).toBe(false);
    });

    for (const [what, damage] of Object.entries({
      deleted: (key) => redis.client.del(key),
      'made again as zeros': async (key) => {
        const length = await redis.client.strlen(key);
        await redis.client.set(key, Buffer.alloc(length));
      },
      'cut short': async (key) => redis.client.set(key, (await redis.client.getBuffer(key)).subarray(4096)),
      'replaced by its neighbour': async (key) => redis.client.set(key, await redis.client.getBuffer('bitloom:f:1')),
    })) {
      it(`never says "absent" when a string was ${what}`, async () => {
        const filter = await create();
        await filter.addMany(keysOf(100));
        await damage('bitloom:f:2');
        const left = await redis.client.strlen('bitloom:f:2');
        for (const keys of [keysOf(100), keysOf(50_000)]) {
          expect(await codeOf(filter.addMany(keys))).toBe('DATA_LOST');
          expect(await codeOf(filter.hasMany(keys))).toBe('DATA_LOST');
        }
        const answers = await Promise.all(keysOf(100).map((key) => filter.has(key).catch(({ code }) => code)));
        expect(new Set(answers)).toEqual(new Set([true, 'DATA_LOST']));
        for (const call of [open, create, () => filter.download()]) {
          expect((await failure(call())).message).toContain('has lost bitloom:f:2');
        }
        expect(await redis.client.strlen('bitloom:f:2')).toBe(left);
        await filter.destroy();
        expect(await redis.keys()).toEqual([]);
      });
    }

    it('does not start afresh over a filter whose descriptor was evicted', async () => {
      const filter = await create();
      await filter.addMany(keysOf(100));
      await redis.client.del('bitloom:f:meta');
      expect(await codeOf(create())).toBe('DATA_LOST');
      expect(await codeOf(open())).toBe('NOT_FOUND');
      expect(sum(await filter.hasMany(keysOf(100)))).toBe(100);
      await destroy();
      expect(await redis.keys()).toEqual([]);
    });

    it('keeps a handle of a destroyed filter away from its successor', async () => {
      const old = await create();
      await destroy();
      expect(await codeOf(old.add('key'))).toBe('NOT_FOUND');
      expect(await redis.keys()).toEqual([]);
      const successor = await create();
      await successor.add('kept');
      expect((await failure(old.has('kept'))).message).toContain('open it again');
      expect(await codeOf(old.addMany(keysOf(50_000)))).toBe('NOT_FOUND');
      await old.destroy();
      expect((await successor.download()).equals(BloomFilter.from(['kept'], MEDIUM))).toBe(true);
    });

    it('finishes an interrupted destruction, whose late commands then harm nothing', async () => {
      await (await create()).add('old');
      const resume = await held(redis.connect(), 'bitloom:f:3', destroy);
      expect(await codeOf(open())).toBe('NOT_FOUND');
      await (await create()).add('new');
      await resume();
      expect([...(await (await open()).hasMany(['old', 'new']))]).toEqual([0, 1]);
    });

    it('stops an upload that is destroyed under way, and leaves nothing', async () => {
      const upload = (client) => RedisBloomFilter.upload(client, 'f', new BloomFilter(MEDIUM));
      const resume = await held(redis.connect(), 'bitloom:f:3', upload);
      await destroy();
      expect(await codeOf(resume())).toBe('INCOMPLETE');
      expect(await redis.keys()).toEqual([]);
    });

    it('says so when a resent add cannot tell whether its key was new', async () => {
      const client = redis.connect();
      const filter = await create(MEDIUM, client);
      const witness = await open();
      const sockets = (client.nodes?.() ?? [client]).map((node) => node.stream);
      for (const socket of sockets) socket.pause();
      const adding = filter.add('key');
      await until(() => witness.has('key'));
      for (const socket of sockets) socket.destroy();
      expect(await codeOf(adding)).toBe('UNCERTAIN');
      expect([await filter.add('key'), await filter.add('next')]).toEqual([false, true]);
    });

    it('rides out a reconnection that hides nothing', async () => {
      const client = redis.connect();
      const filter = await create(MEDIUM, client);
      for (const node of client.nodes?.() ?? [client]) node.stream.destroy();
      expect(await Promise.all([filter.add('key'), filter.has('other')])).toEqual([true, false]);
    });
  });
}

describe('a builder that dies', () => {
  const redis = useRedis('server');

  it('leaves an error for readers, and the name to the next builder', async () => {
    const { client } = redis;
    const local = BloomFilter.from(keysOf(1000), MEDIUM);
    const create = (through) => RedisBloomFilter.create(through, 'created', MEDIUM);
    const upload = (through) => RedisBloomFilter.upload(through, 'uploaded', local);
    const resumers = [
      await held(redis.connect(), 'bitloom:created:3', create),
      await held(redis.connect(), 'bitloom:uploaded:3', upload),
    ];
    expect(await codeOf(RedisBloomFilter.open(client, 'uploaded'))).toBe('INCOMPLETE');
    expect(await codeOf(RedisBloomFilter.create(client, 'uploaded', MEDIUM))).toBe('INCOMPLETE');
    expect(await codeOf(RedisBloomFilter.open(client, 'created'))).toBe('INCOMPLETE');
    const filters = await Promise.all([create(client), upload(client)]);
    await filters[0].addMany(keysOf(1000));
    // If they were only slow and not dead, they must fail when they resume.
    for (const resume of resumers) expect(await failure(resume())).toBeInstanceOf(RedisFilterError);
    for (const filter of filters) expect((await filter.download()).equals(local)).toBe(true);
  });
});

describe('a server short of memory', () => {
  const redis = useRedis('server', ['--maxmemory', '8mb']);
  const create = (name, capacity) => RedisBloomFilter.create(redis.client, name, { capacity });

  it('refuses a filter that does not fit, and keeps none of it', async () => {
    expect((await failure(create('f', 20_000_000))).message).toContain('OOM');
    expect(await redis.keys()).toEqual([]);
  });

  it('takes batches in the largest filter that it accepts', async () => {
    const fits = (capacity) =>
      create('f', capacity).then(
        (filter) => filter.destroy().then(() => true),
        () => false
      );
    let capacity = 7_000_000;
    while (!(await fits(capacity))) capacity -= 50_000;
    expect(await redis.keys()).toEqual([]);
    expect(capacity).toBeGreaterThan(3_000_000);
    // A little is given back, since the server's own use of memory varies.
    const filter = await create('f', capacity - 100_000);
    for (const count of [1, 5000, 300_000]) expect(await filter.addMany(keysOf(count, `${count}`))).toBe(count);
  });

  it('still answers and destroys when it is full', async () => {
    const filter = await create('f', 1000);
    await filter.add('key');
    await redis.client.setrange('ballast', 10_000_000, 'x');
    expect((await failure(filter.add('other'))).message).toContain('OOM');
    expect(await filter.has('key')).toBe(true);
    await filter.destroy();
    expect(await redis.keys()).toEqual(['ballast']);
  });

  it('turns evictions into errors', async () => {
    await redis.client.config('SET', 'maxmemory-policy', 'allkeys-random');
    expect(await failure(create('large', 20_000_000))).toBeInstanceOf(RedisFilterError);
    await redis.client.flushall();
    const filter = await create('f', 3_000_000);
    await filter.addMany(keysOf(1000));
    for (let i = 0; i < 50; i++) await redis.client.setrange(`ballast${i}`, 500_000, 'x');
    expect(await failure(filter.hasMany(keysOf(1000)))).toBeInstanceOf(RedisFilterError);
  });
});

describe('a filter that ends just over maxmemory', () => {
  const redis = useRedis('server', ['--maxmemory', '100mb']);
  const target = { capacity: 8.3e7 };

  it('is refused and removed, whether created or uploaded', async () => {
    expect((await failure(RedisBloomFilter.create(redis.client, 'f', target))).message).toContain('OOM');
    expect((await failure(RedisBloomFilter.upload(redis.client, 'f', new BloomFilter(target)))).message).toContain(
      'OOM'
    );
    expect(await redis.keys()).toEqual([]);
    expect(await (await RedisBloomFilter.create(redis.client, 'f', { capacity: 7.8e7 })).add('key')).toBe(true);
  });
});

describe('a dead server', () => {
  const redis = useRedis('server');

  it('is an error', async () => {
    const filter = await RedisBloomFilter.create(redis.connect({ maxRetriesPerRequest: 1 }), 'f', MEDIUM);
    await redis.servers[0].stop();
    for (const call of [() => filter.has('key'), () => filter.add('key'), () => filter.hasMany(keysOf(50_000))]) {
      expect((await failure(call())).name).toBe('MaxRetriesPerRequestError');
    }
  });
});
