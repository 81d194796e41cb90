// Hashes never crowd the table or hit its ends, so this drives it with positions that do.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PointTable } from '../../src/ring/point-table';
import { TOP } from './model';

const awkward = [0, 1, 2 ** 31 - 1, 2 ** 31, TOP - 1, TOP];
const position = fc.oneof(fc.constantFrom(...awkward), fc.integer({ min: 0, max: TOP }));
const step = fc.oneof(fc.record({ at: position, owner: fc.integer({ min: 1, max: 3 }) }), fc.nat());
const lowerFirst = (a, b) => a < b;

test('the point table answers as a sorted array does, with shared and extreme positions', () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 80, size: 'max' }), (steps) => {
      const table = new PointTable();
      const points = [];
      for (const step of steps) {
        if (typeof step === 'object') {
          table.fit(points.push(step), lowerFirst);
          table.insert(step.at | 0, step.owner, lowerFirst);
          points.sort((a, b) => a.at - b.at || a.owner - b.owner);
        } else if (step % 3 > 0 && points.length > 0) {
          const [{ at, owner }] = points.splice(step % points.length, 1);
          table.remove(at | 0, owner);
          table.fit(points.length, lowerFirst);
        }
        const probes = [...awkward, ...points.flatMap(({ at }) => [at, (at + 1) >>> 0])];
        const found = probes.map((probe) => table.find(probe | 0));
        const expected = probes.map((probe) => points.find(({ at }) => at >= probe) ?? points[0]);
        expect(found.map((slot) => `${table.positionAt(slot)} ${table.ownerAt(slot)}`).join()).toBe(
          expected.map(({ at, owner } = { at: TOP, owner: 0 }) => `${at} ${owner}`).join()
        );
        expect(table.size).toBe(points.length);
      }
    }),
    { numRuns: 300 }
  );
});
