// Both ways against real Guava: apt-get install default-jdk-headless libguava-java
import { GuavaBloomFilter } from 'bitloom';
import { spawn } from 'child_process';
import fc from 'fast-check';
import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { createInterface } from 'readline';
import { afterAll, describe, expect, test } from 'vitest';
import { anyString, BACKENDS, range } from '../support';

const GUAVA_JAR = process.env.GUAVA_JAR ?? '/usr/share/java/guava.jar';

/** A request is a funnel, a filter or its size, keys to put and keys to test. The reply is the filter and the answers. */
const DRIVER = `
import com.google.common.hash.*;
import java.io.*;
import java.util.*;
class Driver {
  static Object key(String funnel, String text) {
    if (funnel.equals("int32")) return Integer.valueOf(text);
    if (funnel.equals("int64")) return Long.valueOf(text);
    return java.nio.ByteBuffer.wrap(Base64.getDecoder().decode(text)).asCharBuffer().toString();
  }
  public static void main(String[] args) throws IOException {
    var funnels = Map.of("utf8", Funnels.stringFunnel(java.nio.charset.StandardCharsets.UTF_8),
      "utf16le", Funnels.unencodedCharsFunnel(), "int32", Funnels.integerFunnel(), "int64", Funnels.longFunnel());
    var in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      String[] parts = line.split(";", -1), size = parts[1].split(",");
      var funnel = (Funnel<Object>) funnels.get(parts[0]);
      var filter = size.length == 2 ? BloomFilter.create(funnel, Long.parseLong(size[0]), Double.parseDouble(size[1]))
        : BloomFilter.readFrom(new ByteArrayInputStream(Base64.getDecoder().decode(parts[1])), funnel);
      for (String text : parts[2].split(",", -1)) filter.put(key(parts[0], text));
      var answers = new StringBuilder();
      for (String text : parts[3].split(",", -1)) answers.append(filter.mightContain(key(parts[0], text)) ? 1 : 0);
      var out = new ByteArrayOutputStream();
      filter.writeTo(out);
      System.out.println(Base64.getEncoder().encodeToString(out.toByteArray()) + ";" + answers + ";" + filter.expectedFpp());
    }
  }
}`;

const folder = mkdtempSync(join(tmpdir(), 'bitloom-guava-'));
writeFileSync(join(folder, 'Driver.java'), DRIVER);
const java = spawn('java', ['-cp', GUAVA_JAR, join(folder, 'Driver.java')]);
let log = '';
java.stderr.on('data', (text) => (log += text));
for (const emitter of [java, java.stdin]) emitter.on('error', (error) => (log += error.message));
const replies = createInterface({ input: java.stdout })[Symbol.asyncIterator]();

afterAll(() => {
  java.stdin.end();
  rmSync(folder, { recursive: true });
});

/** Strings travel as UTF-16, so that lone surrogates arrive. */
const encode = (key) => (typeof key === 'string' ? Buffer.from(key, 'utf16le').swap16().toString('base64') : key);

async function inGuava(funnel, source, puts, queries) {
  const filter = source.toBytes
    ? Buffer.from(source.toBytes()).toString('base64')
    : [source.capacity, source.errorRate];
  java.stdin.write(`${[funnel, filter, puts.map(encode), queries.map(encode)].join(';')}\n`);
  const { value, done } = await replies.next();
  if (done) throw new Error(`java has stopped: ${log}`);
  const [saved, answers, rate] = value.split(';');
  return { saved: Buffer.from(saved, 'base64'), answers, rate: Number(rate) };
}

const KEYS = {
  utf8: anyString,
  utf16le: anyString,
  int32: fc.integer(),
  int64: fc.oneof(fc.maxSafeInteger(), fc.bigIntN(64)),
};

describe.each(BACKENDS.flatMap((backend) => Object.keys(KEYS).map((funnel) => [backend, funnel])))(
  'on %s with the funnel %s',
  (backend, funnel) => {
    const keys = fc.sample(KEYS[funnel], 6000);
    const [first, second] = [keys.slice(0, 2000), keys.slice(2000, 4000)];

    describe.each([1500, 400_000])('for %i keys', (capacity) => {
      const size = { capacity, errorRate: 0.02 };

      test('reads, queries and extends what Guava wrote', async () => {
        const theirs = await inGuava(funnel, size, first, keys);
        const filter = GuavaBloomFilter.fromBytes(theirs.saved, { funnel, backend });
        expect(filter.hasMany(keys).join('')).toBe(theirs.answers);
        expect(filter.estimateErrorRate() / theirs.rate).toBeCloseTo(1, 9);
        second.forEach((key) => filter.add(key));
        expect((await inGuava(funnel, size, [...first, ...second], keys)).saved.equals(filter.toBytes())).toBe(true);
      });

      test('writes what Guava reads, queries and extends', async () => {
        const filter = new GuavaBloomFilter({ ...size, funnel, backend });
        filter.addMany(first);
        const theirs = await inGuava(funnel, filter, second, keys);
        filter.addMany(second);
        expect(theirs.saved.equals(filter.toBytes())).toBe(true);
        expect(keys.map((key) => +filter.has(key)).join('')).toBe(theirs.answers);
      });
    });
  }
);

test('takes the size and the hashes that Guava takes', async () => {
  for (const capacity of [...range(30, (i) => i + 1), 100, 999, 12_345, 65_536]) {
    for (const errorRate of [0.6, 0.5, 0.25, 0.1, 0.03, 0.01, 0.001, 1e-4, 1e-7, 1e-16, 1e-70]) {
      const filter = new GuavaBloomFilter({ capacity, errorRate });
      filter.add('a');
      const { saved } = await inGuava('utf8', { capacity, errorRate }, ['a'], ['a']);
      expect([capacity, errorRate, saved.equals(filter.toBytes())]).toEqual([capacity, errorRate, true]);
    }
  }
});
