// `Buffer` is not portable, and Node 16's `atob` and `btoa` are slow and missing from some sandboxes.

const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
const PADDING = 61;
/** A multiple of 3 whose encoding fits in an argument list. */
const PIECE_BYTES = 6144;

export function toBase64(bytes: Uint8Array): string {
  let text = '';
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    const codes: number[] = [];
    const end = Math.min(bytes.length, start + PIECE_BYTES);
    for (let at = start; at < end; at += 3) {
      const group = (bytes[at] << 16) | (bytes[at + 1] << 8) | bytes[at + 2];
      for (let digit = 0; digit < 4; digit++) {
        codes.push(at + digit > end ? PADDING : ALPHABET.charCodeAt((group >> (18 - 6 * digit)) & 63));
      }
    }
    text += String.fromCharCode(...codes);
  }
  return text;
}

/** Does not validate: what it decodes is either ours or carries checksums. */
export function fromBase64(text: string): Uint8Array {
  const values = new Uint8Array(128);
  for (let value = 0; value < 64; value++) values[ALPHABET.charCodeAt(value)] = value;
  const digits = text.length - (text.endsWith('==') ? 2 : text.endsWith('=') ? 1 : 0);
  const bytes = new Uint8Array(Math.floor((digits * 3) / 4));
  for (let at = 0, out = 0; at < digits; at += 4) {
    const group =
      (values[text.charCodeAt(at)] << 18) |
      (values[text.charCodeAt(at + 1)] << 12) |
      (values[text.charCodeAt(at + 2)] << 6) |
      values[text.charCodeAt(at + 3)];
    bytes[out++] = group >> 16;
    bytes[out++] = group >> 8;
    bytes[out++] = group;
  }
  return bytes;
}
