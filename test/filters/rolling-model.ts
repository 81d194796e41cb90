// The format section of docs/rolling-filter.md, followed step by step with a Set of bits for each plane.
import { keyBytes, range } from '../support';
import { mix, openEnvelope, pagedBits } from '../support/reference';

export class RollingModel {
  newest = 0;
  position = 0;

  /** Only the shape and the options are taken from the library, through the bytes of an empty filter. */
  constructor(reference, empty, now) {
    const { parameters, seed } = openEnvelope(empty);
    const [bits, visitsPerKey, probesPerVisit, count, capacity, , ttl] = parameters;
    const shape = { bits, visitsPerKey, probesPerVisit };
    Object.assign(this, { reference, now, seed, shape, count, capacity, ttl, fixed: parameters.slice(0, 7) });
    this.clear();
  }

  clear() {
    this.newest = this.position = 0;
    this.generations = range(this.count, () => ({ bits: new Set(), load: 0, latest: 0 }));
  }

  planeOf(age) {
    return (this.newest + this.count - age) % this.count;
  }

  bitsOf(key, age) {
    const hash = this.reference.xxh64(keyBytes(key), this.seed);
    const high = hash >> 32n;
    const state = mix(BigInt.asUintN(32, hash + BigInt(this.planeOf(age)) + high));
    return pagedBits((high << 32n) | state, this.shape);
  }

  /** -1 for an absent key. */
  ageOf(key) {
    const found = this.generations.map(({ bits }, age) => this.bitsOf(key, age).every((bit) => bits.has(bit)));
    return found.findIndex((has, age) => has && (!this.ttl || age === 2 || found[age + 1]));
  }

  elapsed() {
    return this.ttl ? Math.floor((2 * this.now()) / this.ttl) - this.position : 0;
  }

  has(key) {
    const elapsed = this.elapsed();
    if (elapsed <= 0) return this.ageOf(key) >= 0;
    return elapsed < 3 && this.bitsOf(key, 2 - elapsed).every((bit) => this.generations[2 - elapsed].bits.has(bit));
  }

  roll() {
    this.newest = (this.newest + 1) % this.count;
    this.generations = [{ bits: new Set(), load: 0, latest: 0 }, ...this.generations.slice(0, -1)];
  }

  followClock() {
    const elapsed = this.elapsed();
    const period = this.position + elapsed;
    const empty = this.generations.every(({ load }) => load === 0);
    if (elapsed >= 3) this.clear();
    else if (!empty) for (let i = 0; i < elapsed; i++) this.roll();
    if (empty || elapsed > 0) this.position = period;
  }

  add(key) {
    if (this.ttl) this.followClock();
    const age = this.ageOf(key);
    const written = this.generations.slice(0, this.ttl ? 2 : 1);
    const gaining = written.filter((_, i) => age < 0 || age > i);
    if (this.ttl && gaining.some(({ load }) => load === this.capacity)) throw new RangeError('the filter is full');
    written.forEach(({ bits }, i) => this.bitsOf(key, i).forEach((bit) => bits.add(bit)));
    for (const generation of gaining) generation.load++;
    if (age !== 0) this.generations[0].latest++;
    if (age > 0 && this.generations[age].latest > 0) this.generations[age].latest--;
    if (!this.ttl && ++this.position === Math.ceil(this.capacity / (this.count - 1))) {
      this.roll();
      this.position = 0;
    }
    return age < 0;
  }

  toBytes() {
    const { generations, count, seed } = this;
    const payload = new Uint8Array((count * this.shape.bits) / 8);
    generations.forEach(({ bits }, age) => {
      for (const bit of bits)
        payload[64 * (count * (bit >> 9) + this.planeOf(age)) + ((bit & 511) >> 3)] |= 1 << (bit & 7);
    });
    const counts = [...generations.map(({ load }) => load), ...generations.map(({ latest }) => latest)];
    const parameters = [...this.fixed, this.newest, this.position, ...counts];
    return this.reference.envelope({ kind: 5, seed, parameters, payload });
  }
}
