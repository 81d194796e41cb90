/**
 * Spreads the answers of `count` keys, which start at `first`, so that each is at the index of its line. Empty lines
 * get 0. It goes backwards, so that no answer is overwritten before it has moved.
 */
export function spreadOverLines(answers: Uint8Array, first: number, lineNumbers: Int32Array, count: number): void {
  for (let key = count - 1; key >= 0 && lineNumbers[key] > key; key--) {
    answers[first + lineNumbers[key]] = answers[first + key];
    answers[first + key] = 0;
  }
}
