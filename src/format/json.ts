import { fromBase64, toBase64 } from '../base64';
import { describe, isBytes } from '../check';
import { FormatError } from './format-error';

/** A structure's `toBytes()` in base64, with the name of its class for whoever reads the JSON. */
export interface SavedJSON {
  /** The class, such as `'BloomFilter'`. */
  type: string;
  /** The saved bytes in base64. */
  data: string;
}

/** In base64 this is a little under the longest string that V8 makes. */
const MAX_JSON_BYTES = 384_000_000;

/** `byteLength` lets it refuse before anything is copied. */
export function toSavedJSON(type: string, structure: { byteLength: number; toBytes(): Uint8Array }): SavedJSON {
  if (structure.byteLength > MAX_JSON_BYTES) {
    throw new RangeError(`${structure.byteLength} bytes do not fit a JSON string: save them as bytes`);
  }
  return { type, data: toBase64(structure.toBytes()) };
}

/** Takes what `toJSON()` returned, or its text. */
export function parseSavedJSON(json: unknown): unknown {
  if (isBytes(json)) throw new FormatError("not JSON but bytes: read a JSON file as 'utf8'");
  try {
    // Trimming drops a byte order mark.
    return typeof json === 'string' ? JSON.parse(json.trim()) : json;
  } catch (error) {
    throw new FormatError(`not JSON: ${(error as Error).message}`);
  }
}

export function bytesOfSavedJSON(type: string, json: unknown): Uint8Array {
  const saved = parseSavedJSON(json) as Partial<SavedJSON> | null | undefined;
  if (saved?.type === type && typeof saved.data === 'string') return fromBase64(saved.data);
  throw new FormatError(
    `not a saved ${type}: its type is ${describe(saved?.type)} and its data ${describe(saved?.data)}`
  );
}
