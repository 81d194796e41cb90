// How a bit array is saved: its length in the header, and its bits as the one section.
import { Codec, CONTENTS, Contents, Saveable, Storage } from '../format/codec';
import { impossibleHeader } from '../format/header';
import type { BackendOptions } from '../kernel/backend';

const KIND = 'BitArray';
/** One block: 2 GiB. */
export const MAX_LENGTH = 2 ** 34;

/** A slow save copies the bytes first. Copying on write would add a check to every call that can clear a bit. */
export function contentsOfBits(length: number, bytes: Uint8Array): Contents {
  const section = { parts: [bytes], snapshot: () => ({ parts: [bytes.slice()], release: () => undefined }) };
  return { kind: KIND, seed: 0, parameters: [length], sections: [section] };
}

export function bitArrayCodec<T extends Saveable>(
  BitArray: new (length: number, options: BackendOptions) => T
): Codec<T, Storage & { array: T }> {
  return {
    kind: KIND,
    sectionsOf(header) {
      const [bits, ...unused] = header.parameters;
      const possible = Number.isInteger(bits) && bits >= 0 && bits <= MAX_LENGTH;
      // Format 1 always has five parameters.
      const plain = header.seed === 0 && ['', '0,0,0,0'].includes(String(unused));
      if (!possible || !plain) throw impossibleHeader(header);
      return [
        {
          bits,
          allocate(backend) {
            const array = new BitArray(bits, { backend });
            return { array, parts: array[CONTENTS]().sections[0].parts };
          },
        },
      ];
    },
    restore: (_, [{ array }]) => array,
  };
}
