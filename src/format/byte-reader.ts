// One way to read saved data in order, whether it is in an array, a stream or a file.
import { checkLength, FormatError } from './format-error';

/**
 * Work that reads saved data. It yields whatever its reader's methods return: nothing for an array, and promises
 * for a stream. So the same code loads from both, run by `runNow` or `runAsync`.
 */
export type Steps<T> = Generator<unknown, T, undefined>;

export interface ByteReader {
  /** How many bytes have been read. */
  position: number;
  /** Fills `bytes`, or as much of it as there is data for. */
  read(bytes: Uint8Array): unknown;
  /** Throws unless the data seems to reach `end`. A header can claim any size, so this comes before allocating. */
  expect(end: number): unknown;
}

/** Throws if data of this length does not reach `end`. */
export function checkReaches(length: number, end: number): void {
  if (length < end) checkLength('data', length, end);
}

export function arrayReader(saved: Uint8Array): ByteReader {
  return {
    position: 0,
    read(bytes) {
      const found = saved.subarray(this.position, this.position + bytes.length);
      bytes.set(found);
      this.position += found.length;
    },
    expect: (end) => checkReaches(saved.length, end),
  };
}

/** Fills all of `bytes`, or throws. */
export function* take(reader: ByteReader, bytes: Uint8Array): Steps<Uint8Array> {
  const end = reader.position + bytes.length;
  yield reader.read(bytes);
  checkReaches(reader.position, end);
  return bytes;
}

/** Throws unless everything has been read. */
export function* takeEnd(reader: ByteReader): Steps<void> {
  const end = reader.position;
  yield reader.read(new Uint8Array(1));
  if (reader.position > end) throw new FormatError(`the data is too long: more follows its ${end} bytes`);
}

export function runNow<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

export async function runAsync<T>(steps: Steps<T>): Promise<T> {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    await step.value;
  }
}
