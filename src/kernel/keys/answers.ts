/** When a plain array grows much past this, V8 aborts the process instead of throwing. */
const MAX_ANSWERS = 100_000_000;

/** Refuses a batch whose answers would not fit in one plain array. */
export function checkAnswerCount(count: number): number {
  if (count <= MAX_ANSWERS) return count;
  throw new RangeError(`getMany takes at most ${MAX_ANSWERS} keys, got ${count}: split the batch`);
}
