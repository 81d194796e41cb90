/** Saved data is damaged, cut short, or not what the reader takes. The message says which. */
export class FormatError extends Error {
  override readonly name = 'FormatError';
}
