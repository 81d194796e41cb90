import { BitArray } from 'bitloom';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BACKENDS, randomBytes, range, sameBytes, sum } from '../support';

const OPERATIONS = { and: (a, b) => a & b, or: (a, b) => a | b, xor: (a, b) => a ^ b, andNot: (a, b) => a & ~b };
/** Word and line edges, then sizes that reach the scratch memory and a memory of their own. */
const LENGTHS = [0, 1, 31, 32, 33, 127, 128, 129, 511, 513, 2049, 9000, 140_001, 2_100_003];

// The model is a Uint8Array of zeros and ones.
const randomModel = (length, seed) => randomBytes(length, seed).map((byte) => +(byte < 90));

function indexesOf(model) {
  const indexes = [];
  for (let i = 0; i < model.length; i++) if (model[i]) indexes.push(i);
  return indexes;
}

function resized(model, length) {
  const copy = new Uint8Array(length);
  copy.set(model.subarray(0, length));
  return copy;
}

function expectMatches(bits, model) {
  const found = new Uint8Array(bits.length);
  let yielded = 0;
  for (const index of bits) yielded += found[index] = 1;
  expect(sameBytes(found, model)).toBe(true);
  expect([bits.count(), yielded]).toEqual(Array(2).fill(sum(model)));
}

describe.each(BACKENDS)('%s', (backend) => {
  const fromModel = (model, on = backend) => BitArray.from(indexesOf(model), model.length, { backend: on });

  describe.each(LENGTHS)('%d bits', (length) => {
    const [a, b] = [1, 2].map((seed) => randomModel(length, seed));

    test('combine and count as booleans do, with either backend', () => {
      const left = fromModel(a);
      const others = BACKENDS.map((on) => fromModel(b, on));
      for (const [name, operation] of Object.entries(OPERATIONS)) {
        const expected = a.map((bit, i) => operation(bit, b[i]));
        expect(others.map((other) => left[`${name}Count`](other))).toEqual(Array(2).fill(sum(expected)));
        const [first, second] = others.map((other) => left.clone()[name](other));
        expectMatches(first, expected);
        expect(second.equals(first)).toBe(true);
      }
      expectMatches(
        left.clone().not(),
        a.map((bit) => 1 - bit)
      );
      expectMatches(left, a);
      expect(left.xor(left).count()).toBe(0);
    });

    test('rank, select, search and slice as booleans do', () => {
      const bits = fromModel(a);
      const indexes = indexesOf(a);
      const check = (start, other, n) => {
        const end = Math.max(start, other);
        expect([bits.rank(start), bits.count(start, end)]).toEqual([
          sum(a.subarray(0, start)),
          sum(a.subarray(start, end)),
        ]);
        expect([bits.nextSetBit(start), bits.nextClearBit(start)]).toEqual([a.indexOf(1, start), a.indexOf(0, start)]);
        expect(bits.previousSetBit(start)).toBe(a.lastIndexOf(1, start));
        const slice = bits.slice(start, end);
        expect(slice.backend).toBe(backend);
        expectMatches(slice, a.subarray(start, end));
        expect(bits.select(n)).toBe(indexes[n] ?? -1);
      };
      const examples = [
        [length, length, indexes.length],
        [0, length, Math.max(0, indexes.length - 1)],
      ];
      fc.assert(fc.property(fc.nat(length), fc.nat(length), fc.nat(indexes.length), check), { numRuns: 15, examples });
      expect([bits.previousSetBit(), bits.previousSetBit(-1)]).toEqual([a.lastIndexOf(1), -1]);
      bits.fill(true);
      expect([bits.nextClearBit(0), bits.count(), bits.select(length)]).toEqual([-1, length, -1]);
    });

    test.each(['lsb', 'msb'])('go to and from an %s bitmap', (bitOrder) => {
      const bitmap = new Uint8Array(Math.ceil(length / 8));
      for (const index of indexesOf(a))
        bitmap[index >> 3] |= bitOrder === 'lsb' ? 1 << (index & 7) : 128 >> (index & 7);
      expect(sameBytes(fromModel(a).toBitmap({ bitOrder }), bitmap)).toBe(true);
      // A Buffer is often a view at an odd offset.
      const view = Buffer.concat([Buffer.of(255), bitmap, Buffer.of(255)]).subarray(1, -1);
      for (const wanted of [undefined, length, length + 700, length >> 1, 0]) {
        const bits = BitArray.fromBitmap(view, { bitOrder, length: wanted, backend });
        expectMatches(bits, resized(a, wanted ?? 8 * bitmap.length));
      }
      expect(sameBytes(view, bitmap)).toBe(true);
    });

    const otherLengths = [513, 2_100_003].includes(length) ? [70, 2_200_000] : [0, 70, 9001];
    test.each(otherLengths)('combine and count with %d bits', (otherLength) => {
      const other = randomModel(otherLength, 3);
      const [left, right] = [fromModel(a), fromModel(other)];
      for (const [name, operation] of Object.entries(OPERATIONS)) {
        const expected = resized(a, name.endsWith('or') ? Math.max(length, otherLength) : length);
        for (let i = 0; i < expected.length; i++) expected[i] = operation(expected[i], i < otherLength ? other[i] : 0);
        const result = left.clone()[name](right);
        expect(result.equals(fromModel(expected))).toBe(true);
        expect(left[`${name}Count`](right)).toBe(result.count());
      }
    });

    test('survive saving', () => {
      const bits = fromModel(a);
      expectMatches(BitArray.fromBytes(bits.toBytes(), { backend }), a);
      expect(BitArray.fromJSON(JSON.stringify(bits), { backend }).equals(bits)).toBe(true);
    });
  });

  test('follows the model through changes and resizes', () => {
    const step = fc.tuple(
      fc.constantFrom('set', 'toggle', 'fill', 'resize', 'not', 'or'),
      fc.nat(),
      fc.nat(),
      fc.boolean()
    );
    const check = (steps) => {
      const bits = new BitArray(70, { backend });
      let model = new Uint8Array(70);
      for (const [name, x, y, value] of steps) {
        const [start, end] = [x % model.length, y % (model.length + 1)].sort((p, q) => p - q);
        if (name === 'set') bits.set(start, value), (model[start] = +value);
        if (name === 'toggle') bits.toggle(start), (model[start] ^= 1);
        if (name === 'fill') bits.fill(value, start, end), model.fill(+value, start, end);
        if (name === 'not') bits.not(), (model = model.map((bit) => 1 - bit));
        if (name === 'or') bits.or(BitArray.from([start], model.length)), (model[start] = 1);
        if (name === 'resize') {
          const length = 1 + (x % (value ? 200 : 12_000));
          bits.resize(length);
          model = resized(model, length);
        }
        expectMatches(bits, model);
      }
      expect(bits.getMany(range(model.length))).toEqual(model);
      expect(range(model.length).every((i) => bits.get(i) === (model[i] === 1))).toBe(true);
      expect([bits.equals(fromModel(model)), bits.equals(fromModel(model).toggle(model.length - 1))]).toEqual([
        true,
        false,
      ]);
    };
    fc.assert(fc.property(fc.array(step, { maxLength: 25, size: 'max' }), check), { numRuns: 60 });
  });

  test('combines arrays that resizing has left with room to spare', () => {
    const lengths = fc.tuple(fc.nat(3000), fc.nat(3000));
    const full = ([first, then]) => new BitArray(first, { backend }).resize(then).fill(true);
    const check = (left, right) => {
      const [a, b] = [left[1], right[1]];
      const counts = { and: Math.min(a, b), or: Math.max(a, b), xor: Math.abs(a - b), andNot: Math.max(0, a - b) };
      for (const [name, count] of Object.entries(counts)) {
        expect(full(left)[`${name}Count`](full(right))).toBe(count);
        expect(full(left)[name](full(right)).resize(4000).count()).toBe(count);
      }
    };
    fc.assert(fc.property(lengths, lengths, check));
  });

  test('stops iterating at the end of an array that shrinks', () => {
    const bits = BitArray.from([1, 20, 40], 64, { backend });
    expect(Array.from(bits, (index) => bits.resize(5) && index)).toEqual([1]);
  });

  test('holds 2^33 bits without aliasing', () => {
    const indexes = [5, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 33 - 1];
    const bits = new BitArray(2 ** 33, { backend }).setMany(indexes);
    expect([bits.get(0), bits.get(2 ** 32 + 5), bits.get(2 ** 32)]).toEqual([false, false, true]);
    expect([bits.count(), bits.count(2 ** 32 - 1, 2 ** 32 + 9), bits.select(3)]).toEqual([5, 2, 2 ** 32]);
    expect([bits.nextSetBit(2 ** 33 - 99), bits.nextClearBit(2 ** 32 - 1)]).toEqual([2 ** 33 - 1, 2 ** 32 + 1]);
    expect([bits.previousSetBit(2 ** 32 + 99), ...bits.slice(2 ** 32 - 3, 2 ** 32 + 3)]).toEqual([2 ** 32, 2, 3]);
    expect(bits.fill(true, 2 ** 32 - 40, 2 ** 32 + 40).count(2 ** 32 - 99, 2 ** 32 + 99)).toBe(80);
  });

  test('refuses bad arguments and keeps its bits', () => {
    const bits = BitArray.from([3], 10, { backend });
    for (const index of [-1, 10, 1.5, NaN, 2 ** 32, '3', 3n, null, undefined]) {
      for (const method of ['get', 'set', 'toggle'])
        expect(() => bits[method](index)).toThrow(/index must be an integer in \[0, 10\)/);
      expect(() => bits.setMany([1, index])).toThrow(/index/);
      expect(() => bits.setMany(new Set([1, index]))).toThrow(/index/);
      expect(() => bits.getMany([index])).toThrow(/index/);
    }
    for (const bytes of [Buffer.from([4]), Uint8Array.of(4), new ArrayBuffer(1)]) {
      for (const call of [BitArray.from, bits.setMany, bits.getMany])
        expect(() => call.call(bits, bytes)).toThrow(/got bytes.*fromBitmap/);
    }
    expect(() => bits.set(1, 'false')).toThrow(TypeError);
    expect(() => bits.fill(true, 5, 11)).toThrow(/end .* got 11/);
    expect(() => bits.count(5, 4)).toThrow(/end .* got 4/);
    expect(() => bits.slice(-1)).toThrow(/start .* got -1/);
    expect(() => bits.previousSetBit(11)).toThrow(/from .* got 11/);
    for (const options of [undefined, {}, { bitOrder: 'big' }]) {
      expect(() => bits.toBitmap(options)).toThrow(/bitOrder/);
      expect(() => BitArray.fromBitmap(Buffer.of(1), options)).toThrow(/bitOrder/);
    }
    expect(() => BitArray.fromBitmap('D', { bitOrder: 'msb' })).toThrow(/bytes must be a Uint8Array/);
    expect(() => BitArray.fromBitmap(Buffer.of(1), { bitOrder: 'msb', length: 2 ** 40 })).toThrow(RangeError);
    expect(() => bits.and([])).toThrow(TypeError);
    expect(() => bits.resize(2 ** 40)).toThrow(RangeError);
    expect(() => new BitArray(-1)).toThrow(/length .* got -1/);
    expect([bits.length, [...bits], bits.equals(BitArray.from([3], 11))]).toEqual([10, [3], false]);
  });
});
