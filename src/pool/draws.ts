import { checkSeed, numberError, typeError } from '../check';
import { rotl32 } from '../kernel/js/integers';
import { randomWord } from '../table/key-hasher';

/** A source of random positions. */
export interface Draws {
  /** An integer from 0 up to `limit`, which is at least 1 and below 2^31. */
  below(limit: number): number;
}

/** Rounds that spread a small seed over the whole state. */
const WARM_UP_ROUNDS = 12;

/** Chris Doty-Humphrey's sfc32 generator. */
class Sfc32 implements Draws {
  private readonly state: Int32Array;

  constructor(a: number, b: number, c: number) {
    this.state = Int32Array.of(a, b, c, 1);
    for (let round = 0; round < WARM_UP_ROUNDS; round++) this.next();
  }

  below(limit: number): number {
    for (;;) {
      const draw = this.next() >>> 1;
      const position = draw % limit;
      // 2^31 is seldom a multiple of `limit`. Draws in the remainder would favour low positions, so they are redone.
      if (draw - position <= 0x7fffffff - limit + 1) return position;
    }
  }

  private next(): number {
    const { state } = this;
    const b = state[1];
    const c = state[2];
    const result = (state[0] + b + state[3]++) | 0;
    state[0] = b ^ (b >>> 9);
    state[1] = c + (c << 3);
    state[2] = rotl32(c, 21) + result;
    return result;
  }
}

class CallerDraws implements Draws {
  constructor(private readonly random: () => number) {}

  below(limit: number): number {
    const { random } = this;
    const fraction = random();
    if (typeof fraction === 'number' && fraction >= 0 && fraction < 1) return Math.floor(fraction * limit);
    throw numberError('the result of random', 'at least 0 and below 1', fraction);
  }
}

export function drawsFor(seed: number | undefined, random: (() => number) | undefined): Draws {
  if (random === undefined) {
    return seed === undefined ? new Sfc32(randomWord(), randomWord(), randomWord()) : new Sfc32(0, checkSeed(seed), 0);
  }
  if (typeof random !== 'function') throw typeError('random', 'a function', random);
  if (seed !== undefined) throw typeError('seed', 'left out when random is given', seed);
  return new CallerDraws(random);
}
