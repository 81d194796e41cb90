// Both ways against Java's own BitSet: apt-get install default-jdk-headless
import { BitArray } from 'bitloom';
import { execFileSync } from 'child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { beforeAll, describe, expect, test } from 'vitest';
import { BACKENDS, randomSource, range } from '../support';

/** A request is some indexes, a bitmap and a range. The reply is the bitmap of the indexes, and facts about the other. */
const DRIVER = `
import java.util.*;
class Driver {
  static String indexesOf(BitSet bits) { return Arrays.toString(bits.stream().toArray()); }
  public static void main(String[] args) {
    for (var in = new Scanner(System.in); in.hasNextLine(); ) {
      String[] parts = in.nextLine().split(";");
      var built = new BitSet();
      for (String index : parts[0].split(",")) built.set(Integer.parseInt(index));
      var read = BitSet.valueOf(Base64.getDecoder().decode(parts[1]));
      int start = Integer.parseInt(parts[2]), end = Integer.parseInt(parts[3]);
      System.out.printf("[\\"%s\\", %s, %s, %s]%n", Base64.getEncoder().encodeToString(built.toByteArray()),
        indexesOf(read), indexesOf(read.get(start, end)), read.previousSetBit(start));
    }
  }
}`;

function askJava(requests) {
  const folder = mkdtempSync(join(tmpdir(), 'bitloom-bit-set-'));
  try {
    writeFileSync(join(folder, 'Driver.java'), DRIVER);
    const output = execFileSync('java', [join(folder, 'Driver.java')], { input: requests.join('\n') });
    return JSON.parse(`[${output.toString().trim().split('\n')}]`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

describe.each(BACKENDS)('a Java BitSet, on %s', (backend) => {
  const cases = [1, 9, 64, 1001, 3_000_001].map((length) => {
    const indexes = range(Math.min(300, 1 + (length >> 2)), randomSource(length)).map((word) => word % length);
    return { indexes, bits: BitArray.from(indexes, length, { backend }), start: length >> 2, end: length >> 1 };
  });
  let replies;
  beforeAll(() => {
    const base64 = (bits) => Buffer.from(bits.toBitmap({ bitOrder: 'lsb' })).toString('base64');
    replies = askJava(cases.map(({ indexes, bits, start, end }) => [indexes, base64(bits), start, end].join(';')));
  });

  test.each(range(cases.length))('case %d goes both ways', (i) => {
    const { bits, start, end } = cases[i];
    const [bitmap, ...facts] = replies[i];
    // Java drops the clear bytes at the end, which `length` puts back.
    const read = BitArray.fromBitmap(Buffer.from(bitmap, 'base64'), { bitOrder: 'lsb', length: bits.length, backend });
    expect(read.equals(bits)).toBe(true);
    expect([[...bits], [...bits.slice(start, end)], bits.previousSetBit(start)]).toEqual(facts);
  });
});
