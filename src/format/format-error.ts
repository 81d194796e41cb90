/** Saved data is damaged, cut short, or not what the reader takes. The message says which. */
export class FormatError extends Error {
  override readonly name = 'FormatError';
}

/** Call this before allocating what a header describes. */
export function checkLength(what: string, length: number, expected: number): void {
  if (length === expected) return;
  const fault = length < expected ? 'cut short' : 'too long';
  throw new FormatError(`the ${what} is ${fault}: ${length} bytes where its header says ${expected}`);
}
