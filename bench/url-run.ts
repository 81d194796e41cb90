// Builds a filter file of generated URLs at an error rate of 1e-4, looks up members and absent URLs in it,
// and removes it. ten-billion.ts and billion-static.ts do this for the two kinds of file.
import { buildFilter, BuildOptions, checkLines, openFilter, Progress } from 'bitloom/node';
import { execFileSync } from 'child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'fs';
import { cpus, totalmem } from 'os';
import { join } from 'path';
import { keyMakers } from './keys';

export const ERROR_RATE = 1e-4;
const MEMBER_SAMPLE = 10e6;
const ABSENT_SAMPLE = 100e6;
const SINGLE_LOOKUPS = 10_000;
const MAX_URL_BYTES = 64;
export const GIB = 2 ** 30;
const RESULTS = 'build/bench';

export interface UrlRun {
  /** Begins the names of the temporary folder and of the file of results. */
  name: string;
  defaultKeys: number;
  defaultMemory: number;
  buildOptions(keys: number): BuildOptions;
  /** The most disk that the build takes, in bytes. */
  diskBytes(keys: number, memory: number): number;
}

/** URLs come in blocks that differ in a tag of four characters, so making one URL is one store. */
const BLOCK_URLS = 16_000;
const TAG_DIGITS = Buffer.from('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_');
const MAX_BLOCKS = TAG_DIGITS.length ** 4;

const block = Buffer.from(
  Array.from({ length: BLOCK_URLS }, (_, i) => `${keyMakers['60-byte URLs'](i).slice(0, MAX_URL_BYTES)}\n`).join('')
);
const blockView = new DataView(block.buffer, block.byteOffset, block.length);
const lineEnds = Int32Array.from([...block.keys()].filter((at) => block[at] === 0x0a));

/** The first `count` URLs of a block, as lines. The next call overwrites them. */
function urlBlock(number: number, count: number): Buffer {
  const tag = [0, 6, 12, 18].reduce((word, shift) => (word << 8) | TAG_DIGITS[(number >> shift) & 63], 0);
  for (let i = 0; i < count; i++) blockView.setInt32(lineEnds[i] - 4, tag);
  return block.subarray(0, lineEnds[count - 1] + 1);
}

/** `count` URLs, from blocks `first`, `first + step` and so on. */
async function* urls(count: number, first: number, step: number): AsyncGenerator<Buffer> {
  for (let i = 0; i * BLOCK_URLS < count; i++) {
    yield urlBlock(first + Math.floor(i * step), Math.min(BLOCK_URLS, count - i * BLOCK_URLS));
  }
}

function freeBytes(folder: string): number {
  const [, row] = execFileSync('df', ['-Pk', folder], { encoding: 'utf8' }).split('\n');
  return Number(row.split(/\s+/)[3]) * 1024;
}

const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(2)} GB`;

/** Logs each new stage, and otherwise a line every 30 seconds. */
function progressLogger(): (progress: Progress) => void {
  const started = Date.now();
  let last = { stage: '', time: 0 };
  return ({ stage, done, total }) => {
    if (stage === last.stage && Date.now() - last.time < 30_000) return;
    last = { stage, time: Date.now() };
    const seconds = ((last.time - started) / 1000).toFixed(1);
    console.log(`  ${seconds} s: ${stage}, ${gigabytes(done)}${total ? ` of ${gigabytes(total)}` : ''}`);
  };
}

async function timed<T>(work: () => Promise<T>): Promise<[T, number]> {
  const started = performance.now();
  return [await work(), (performance.now() - started) / 1000];
}

async function run(kind: UrlRun, keys: number, memory: number, file: string): Promise<Record<string, number | string>> {
  const blocks = Math.ceil(keys / BLOCK_URLS);
  const options = { ...kind.buildOptions(keys), errorRate: ERROR_RATE, memory, onProgress: progressLogger() };
  const [built, buildSeconds] = await timed(() => buildFilter(urls(keys, 0, 1), file, options));
  const buildPeakBytes = process.resourceUsage().maxRSS * 1024;
  console.log(`  built in ${buildSeconds.toFixed(1)} s, peak memory ${gigabytes(buildPeakBytes)}`);

  // The sample is whole blocks from all through the input.
  const sample = Math.min(keys, MEMBER_SAMPLE);
  const step = Math.max(1, (blocks - 1) / Math.ceil(sample / BLOCK_URLS));
  const [members, memberSeconds] = await timed(() => checkLines(file, urls(sample, 0, step), { memory }));
  const [absent, absentSeconds] = await timed(() => checkLines(file, urls(ABSENT_SAMPLE, blocks, 1), { memory }));

  const [filter, openSeconds] = await timed(() => openFilter(file, { memory }));
  const singles = urlBlock(0, Math.min(keys, SINGLE_LOOKUPS)).toString().trim().split('\n');
  const [missed, singleSeconds] = await timed(async () => singles.filter((url) => !filter.has(url)).length);
  filter.close();

  return {
    machine: `Node ${process.version}, ${process.arch}, ${cpus().length} cores, ${gigabytes(totalmem())}`,
    keys: built.keys,
    meanUrlBytes: block.length / BLOCK_URLS - 1,
    fileBytes: built.fileBytes,
    memoryLimitBytes: memory,
    buildSeconds,
    buildPeakBytes,
    membersChecked: members.keys,
    falseNegatives: members.keys - members.selected + missed,
    memberSeconds,
    absentChecked: absent.keys,
    falsePositives: absent.selected,
    errorRate: absent.selected / absent.keys,
    absentSeconds,
    openMilliseconds: openSeconds * 1e3,
    singleLookupMicroseconds: (singleSeconds * 1e6) / singles.length,
    overallPeakBytes: process.resourceUsage().maxRSS * 1024,
  };
}

async function main(kind: UrlRun, [keysText, gibibytes, parent = 'build']: string[]) {
  const keys = Number(keysText ?? kind.defaultKeys);
  const memory = Math.floor(gibibytes ? Number(gibibytes) * GIB : kind.defaultMemory);
  if (keys + ABSENT_SAMPLE > (MAX_BLOCKS - 2) * BLOCK_URLS) throw new Error(`cannot generate ${keys} distinct URLs`);
  const needed = kind.diskBytes(keys, memory);
  mkdirSync(parent, { recursive: true });
  const free = freeBytes(parent);
  console.log(
    `${keys} URLs in ${gigabytes(memory)} of memory: up to ${gigabytes(needed)} of disk, ${gigabytes(free)} free`
  );
  if (needed > free) throw new Error(`not enough free disk in ${parent}`);

  const folder = mkdtempSync(join(parent, `${kind.name}-`));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  const result = await run(kind, keys, memory, join(folder, 'urls.bloom'));
  console.log(result);
  mkdirSync(RESULTS, { recursive: true });
  writeFileSync(join(RESULTS, `${kind.name}-${keys}.json`), JSON.stringify(result, null, 2));
  if (result.keys !== keys || result.falseNegatives !== 0) throw new Error('keys were lost');
}

/** Takes the keys, the memory in GiB and the folder from the command line. */
export function runWithUrls(kind: UrlRun): void {
  main(kind, process.argv.slice(2)).catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}
