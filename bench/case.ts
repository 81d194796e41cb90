import { readdirSync } from 'fs';
import { basename, join } from 'path';

/** Does a case's work once. It returns something that depends on the work, so that none is optimised away. */
export type Work = () => unknown;

/** For work that a timing loop does not suit: measures itself once, and returns a figure where less is better. */
export interface OwnMeasurement {
  measure(): number | Promise<number>;
}

/** Runs in a process of its own, untimed, and returns what to time. */
export type Contender = () => Work | OwnMeasurement | Promise<Work | OwnMeasurement>;

/** `ours` is to be at least `ratio` times as fast as `peer`. */
export interface Target {
  ours: string;
  peer: string;
  ratio: number;
}

export interface Case {
  name: string;
  /** How many operations one call of the work does. Times are shown for one. */
  operations: number;
  /** The unit of an `OwnMeasurement`. */
  unit?: string;
  /** The first is the one that the others are compared with. */
  contenders: Record<string, Contender>;
  targets?: Target[];
}

/** Each file in bench/suites exports its `cases`. */
export function loadSuite(name: string): Case[] {
  // eslint-disable-next-line @typescript-eslint/no-var-requires -- only `require` compiles TypeScript on the fly
  return require(`./suites/${name}`).cases;
}

export function suiteNames(): string[] {
  return readdirSync(join(__dirname, 'suites')).map((file) => basename(file, '.ts'));
}
