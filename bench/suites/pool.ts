import { RandomPool } from 'bitloom';
import { execFileSync } from 'child_process';
import type { Case, Work } from '../case';
import { KeyKind, makeIntegers, makeKeys, scatter } from '../keys';

const PEER = 'Map plus array';
const ROUNDS = 200_000;

type Kind = KeyKind | 'integers' | 'objects';
type Pool = Pick<RandomPool, 'insert' | 'delete' | 'getRandom'>;

/** What people write by hand. */
class MapPool implements Pool {
  private readonly items: unknown[] = [];
  private readonly positions = new Map<unknown, number>();

  insert(item: unknown): boolean {
    if (this.positions.has(item)) return false;
    this.positions.set(item, this.items.length);
    this.items.push(item);
    return true;
  }

  delete(item: unknown): boolean {
    const position = this.positions.get(item);
    if (position === undefined) return false;
    const last = this.items.pop();
    if (position < this.items.length) {
      this.items[position] = last;
      this.positions.set(last, position);
    }
    return this.positions.delete(item);
  }

  getRandom(): unknown {
    return this.items[Math.floor(Math.random() * this.items.length)];
  }
}

function itemsOf(kind: Kind, count: number): unknown[] {
  if (kind === 'objects') return Array.from({ length: count }, (_, id) => ({ id }));
  return kind === 'integers' ? Array.from(makeIntegers(count)) : makeKeys(kind, count);
}

/** Each round deletes a random member, inserts a random outsider and draws, so the size holds steady. */
function mix(pool: Pool, kind: Kind, size: number): Work {
  const outside = itemsOf(kind, 2 * size);
  const inside = outside.splice(size);
  for (const item of inside) pool.insert(item);
  let turn = 0;
  return () => {
    let drawn: unknown;
    for (let round = 0; round < ROUNDS; round++) {
      const from = (scatter(turn++) >>> 1) % size;
      const to = (scatter(turn++) >>> 1) % size;
      const leaving = inside[from];
      const joining = outside[to];
      if (!pool.delete(leaving) || !pool.insert(joining)) throw new Error('the pool has lost track of a member');
      inside[from] = joining;
      outside[to] = leaving;
      drawn = pool.getRandom();
    }
    return drawn;
  };
}

function mixCase(kind: Kind, size: number, ratio: number): Case {
  return {
    name: `insert, delete and getRandom, ${size.toLocaleString('en')} ${kind}`,
    operations: 3 * ROUNDS,
    contenders: {
      wasm: () => mix(new RandomPool(), kind, size),
      js: () => mix(new RandomPool(null, { backend: 'js' }), kind, size),
      [PEER]: () => mix(new MapPool(), kind, size),
    },
    targets: [{ ours: 'wasm', peer: PEER, ratio }],
  };
}

/** Deletes and inserts one member over and over, or each in turn. */
function churnCase(kind: Kind, size: number): Case {
  const churning = (busy: number) => (): Work => {
    const items = itemsOf(kind, size);
    const pool = new RandomPool(items);
    return () => {
      for (let i = 0; i < size; i++) if (pool.delete(items[i % busy])) pool.insert(items[i % busy]);
      return pool.size;
    };
  };
  return {
    name: `delete and insert again, ${size.toLocaleString('en')} ${kind}`,
    operations: size,
    contenders: { 'one member': churning(1), 'each in turn': churning(size) },
    targets: [{ ours: 'one member', peer: 'each in turn', ratio: 0.8 }],
  };
}

/** Goes past the 2^24 entries of a `Map`, in a Node without flags. */
function hugeCase(kind: string, itemOfI: string): Case {
  const script = `
    const count = 2 ** 24 + 1000;
    const pool = new (require('bitloom').RandomPool)();
    for (let i = 0; i < count; i++) pool.insert(${itemOfI});
    for (let i = 0; i < 1e6; i++) {
      const item = pool.popRandom();
      if (pool.has(item) || !pool.insert(item) || !pool.has(pool.getRandom())) throw new Error('lost a member');
    }
    if (pool.size !== count) throw new Error('the size is ' + pool.size);
    console.log(process.resourceUsage().maxRSS / 1024);`;
  const measure = () => Number(execFileSync(process.execPath, ['-e', script], { env: {} }));
  const contenders = { wasm: () => ({ measure }) };
  return { name: `peak memory past 2^24 members, ${kind}`, operations: 1, unit: 'MiB', contenders };
}

export const cases: Case[] = [
  mixCase('integers', 1_000_000, 2),
  mixCase('10-byte strings', 1_000_000, 2),
  mixCase('60-byte URLs', 1_000_000, 2),
  mixCase('objects', 1_000_000, 0.8),
  ...(['integers', '10-byte strings', '60-byte URLs', 'objects'] as const).flatMap((kind) =>
    [100, 100_000].map((size) => mixCase(kind, size, 0.8))
  ),
  churnCase('objects', 50_000),
  churnCase('10-byte strings', 50_000),
  hugeCase('integers', 'i'),
  hugeCase('strings', "'user:' + i"),
  hugeCase('objects', '{ i }'),
];
