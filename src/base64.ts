// `Buffer` is not portable, and Node 16's `atob` and `btoa` are slow and missing from some sandboxes.

const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
/** A multiple of 3, and small enough that its encoding can be passed as the arguments of one call. */
const PIECE_BYTES = 6144;

export function toBase64(bytes: Uint8Array): string {
  let text = '';
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    const end = Math.min(bytes.length, start + PIECE_BYTES);
    const codes = new Array<number>(Math.ceil(((end - start) * 4) / 3));
    for (let at = start, out = 0; at < end; at += 3) {
      const group = (bytes[at] << 16) | (bytes[at + 1] << 8) | bytes[at + 2];
      for (let shift = 18; shift >= 0 && out < codes.length; shift -= 6) {
        codes[out++] = ALPHABET.charCodeAt((group >> shift) & 63);
      }
    }
    text += String.fromCharCode(...codes);
  }
  return text + '='.repeat(-text.length & 3);
}

/** Does not validate its input. Whatever it decodes was written by bitloom or is checked by checksums afterwards. */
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
