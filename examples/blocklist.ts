// npm start [-- list.txt]
// Builds a blocklist on each backend, checks keys against it, and reports the error rate and the speed.
import { Backend, backendInfo, BloomFilter } from 'bitloom';
import { readFileSync } from 'fs';

const ERROR_RATE = 1e-4;
const GENERATED = 1_000_000;

function urls(site: string): Buffer {
  return Buffer.from(Array.from({ length: GENERATED }, (_, i) => `https://${site}.example/${i}/index.html`).join('\n'));
}

function countOnes(answers: Uint8Array): number {
  return answers.reduce((sum, answer) => sum + answer, 0);
}

/** The result of the work, and the best of three times in milliseconds. */
function timed<T>(work: () => T): [T, number] {
  const runs = [0, 1, 2].map((): [T, number] => {
    const start = performance.now();
    return [work(), performance.now() - start];
  });
  return runs.sort((a, b) => a[1] - b[1])[0];
}

function run(backend: Backend, listed: Buffer, harmless: Buffer, capacity: number): [BloomFilter, number] {
  const [filter, building] = timed(() => {
    const blocklist = new BloomFilter({ capacity, errorRate: ERROR_RATE, backend });
    blocklist.addLines(listed);
    return blocklist;
  });
  const [, checking] = timed(() => filter.hasLines(harmless));
  console.log(
    `${backend.padEnd(4)}  build ${building.toFixed(0).padStart(4)} ms   check ${checking.toFixed(0).padStart(4)} ms`
  );
  return [filter, building + checking];
}

const [file] = process.argv.slice(2);
const listed = file ? readFileSync(file) : urls('malware');
const harmless = urls('harmless');
const keys = listed
  .toString()
  .split('\n')
  .filter((line) => line.trim()).length;
const count = (value: number): string => value.toLocaleString('en');

console.log(
  `A blocklist of ${count(keys)} ${file ? `lines of ${file}` : 'generated URLs'}. Backend:`,
  backendInfo(),
  '\n'
);
const [filter, wasmTime] = run('wasm', listed, harmless, keys || 1);
const [jsFilter, jsTime] = run('js', listed, harmless, keys || 1);
const wrong = countOnes(filter.hasLines(harmless));

console.log(`
WASM is ${(jsTime / wasmTime).toFixed(1)}× as fast as JS, and their bits are ${
  filter.equals(jsFilter) ? 'the same' : 'DIFFERENT'
}.
Size:             ${count(filter.byteLength)} bytes, from ${count(listed.length)} bytes of text
Listed, found:    ${count(countOnes(filter.hasLines(listed)))} of ${count(keys)}
Harmless, found:  ${count(wrong)} of ${count(GENERATED)}, a rate of ${(wrong / GENERATED).toExponential(
  1
)} (asked for: ${ERROR_RATE.toExponential()})`);
