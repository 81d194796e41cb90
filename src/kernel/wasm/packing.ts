// How WASM is embedded in JS. Base64 would hide repeated bytes from gzip, so this encoding always spells a byte the
// same way. Low values, which are most of WASM, take one character. The others take a prefix and a character.

const RADIX = 86;
const FIRST_DIGIT = 40;
/** The two characters after this one are the prefixes. */
const NO_PREFIX = 31;

/** Only the build calls this. */
export function pack(bytes: Uint8Array): string {
  const codes = Array.from(bytes).flatMap((byte) => [
    NO_PREFIX + Math.floor(byte / RADIX),
    FIRST_DIGIT + (byte % RADIX),
  ]);
  return String.fromCharCode(...codes.filter((code) => code !== NO_PREFIX));
}

export function unpack(text: string): Uint8Array {
  const bytes: number[] = [];
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    bytes.push((code < FIRST_DIGIT ? (code - NO_PREFIX) * RADIX + text.charCodeAt(++i) : code) - FIRST_DIGIT);
  }
  return new Uint8Array(bytes);
}
