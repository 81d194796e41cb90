// BitArray's bitmaps against the bit commands of a real server.
import { BitArray } from 'bitloom';
import { describe, expect, it } from 'vitest';
import { BACKENDS, randomSource, range } from '../support';
import { useRedis } from './support';

const randomIndexes = (length, seed) => range(300, randomSource(seed)).map((word) => word % length);

describe.each(BACKENDS)('a Redis bitmap, on %s', (backend) => {
  const redis = useRedis('server');
  const read = async (key) => BitArray.fromBitmap(await redis.client.getBuffer(key), { bitOrder: 'msb', backend });
  const write = (key, bits) => redis.client.set(key, Buffer.from(bits.toBitmap({ bitOrder: 'msb' })));

  it.each([1, 13, 1000, 3_000_001])('of up to %d bits goes both ways', async (length) => {
    const indexes = randomIndexes(length, 1);
    await Promise.all(indexes.map((index) => redis.client.setbit('theirs', index, 1)));
    expect([...(await read('theirs'))]).toEqual([...new Set(indexes)].sort((a, b) => a - b));

    const bits = BitArray.from(indexes, length, { backend });
    await write('ours', bits);
    const asked = [...indexes, ...randomIndexes(length, 2)];
    expect(await Promise.all(asked.map((index) => redis.client.getbit('ours', index)))).toEqual([
      ...bits.getMany(asked),
    ]);
    expect(await redis.client.bitcount('ours')).toBe(bits.count());
  });

  it.each(['and', 'or', 'xor'])('of another length combines as BITOP %s does', async (operation) => {
    const [short, long] = [900, 2001].map((length) =>
      BitArray.from(randomIndexes(length, length), length, { backend })
    );
    await Promise.all([write('short', short), write('long', long)]);
    await redis.client.bitop(operation, 'result', 'short', 'long');
    const expected = [...(await read('result'))];
    expect(short[`${operation}Count`](long)).toBe(expected.length);
    expect([[...short.clone()[operation](long)], [...long[operation](short)]]).toEqual([expected, expected]);
  });
});
