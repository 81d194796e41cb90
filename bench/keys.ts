// The keys of the benchmarks. Key `i` is the same in every process, and distinct from every other.

const HOSTS = ['www.example.com', 'cdn.static-assets.example', 'shop.example.org', 'mail.example.net'];

/** A bijection on 32 bits that scatters consecutive numbers. */
export function scatter(i: number): number {
  const mixed = Math.imul(i ^ (i >>> 15), 0x2c1b3c6d);
  return (mixed ^ (mixed >>> 12)) >>> 0;
}

export const keyMakers = {
  '10-byte strings': (i: number): string => `id${scatter(i).toString(16).padStart(8, '0')}`,
  '60-byte URLs': (i: number): string =>
    `https://${HOSTS[i & 3]}/${scatter(i).toString(36)}/articles/2022/`.padEnd(
      52 + (scatter(i) % 17),
      'some-long-title-'
    ),
  'non-ASCII text': (i: number): string =>
    `${['Größe', 'ключ', '検索キー', 'naïve 😀'][i & 3]}-${scatter(i).toString(36)}-値段`,
};

export type KeyKind = keyof typeof keyMakers;

/** Flat strings, as a parser hands them over, and not the ropes that concatenation leaves. */
export function makeKeys(kind: KeyKind, count: number, first = 0): string[] {
  return JSON.parse(JSON.stringify(Array.from({ length: count }, (_, i) => keyMakers[kind](first + i))));
}

export function makeIntegers(count: number, first = 0): Int32Array {
  return Int32Array.from({ length: count }, (_, i) => scatter(first + i));
}
