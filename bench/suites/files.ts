// Whole processes on files, start-up included. The inputs are made on first use, and kept in build/bench.
import { optimalBits, optimalHashes } from 'bitloom';
import { spawnSync } from 'child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeSync } from 'fs';
import type { Case, Contender } from '../case';
import { peerFile } from '../peers';
import { keyMakers, scatter } from '../keys';

const FOLDER = 'build/bench/files';
const LINES = 10_000_000;
const RECORDS = 2_000_000;
const ERROR_RATE = 1e-4;
const PEER = 'readline + bloomfilter';

/** Which URL is on each line. */
const INPUTS = {
  distinct: (line: number): number => line,
  'half-absent': (line: number): number => (scatter(line) & 1 ? line : LINES + line),
  'tenth-repeated': (line: number): number => (line % 10 === 9 ? scatter(line) % line : line),
};

/** How a URL is written as a record, after the header if there is one. */
const FORMATS = {
  txt: { header: '', record: (url: string): string => url },
  csv: { header: 'id,url,title\n', record: (url: string, line: number): string => `${line},${url},"A title, quoted"` },
  jsonl: { header: '', record: (url: string, line: number): string => JSON.stringify({ id: line, page: { url } }) },
};

function input(kind: keyof typeof INPUTS, lines = LINES, format: keyof typeof FORMATS = 'txt'): string {
  const path = `${FOLDER}/${kind}-${lines}.${format}`;
  const { header, record } = FORMATS[format];
  if (existsSync(path)) return path;
  mkdirSync(FOLDER, { recursive: true });
  const file = openSync(`${path}.part`, 'w');
  writeSync(file, header);
  for (let line = 0; line < lines; ) {
    let text = '';
    for (const end = Math.min(lines, line + 1000); line < end; line++) {
      text += `${record(keyMakers['60-byte URLs'](INPUTS[kind](line)), line)}\n`;
    }
    writeSync(file, text);
  }
  closeSync(file);
  renameSync(`${path}.part`, path);
  return path;
}

const BITS = optimalBits(LINES, ERROR_RATE);
const PEER_SETUP = `
  import { BloomFilter } from ${JSON.stringify(peerFile('bloomfilter'))};
  import fs from 'fs';
  import readline from 'readline';
  const filter = new BloomFilter(${BITS}, ${Math.round(optimalHashes(BITS, LINES))});
  const bytes = new Uint8Array(filter.buckets.buffer);
  const [text, saved] = process.argv.slice(1);
  const lines = readline.createInterface({ input: fs.createReadStream(text), crlfDelay: Infinity });`;
const PEER_BUILD = `${PEER_SETUP}
  lines.on('line', (line) => filter.add(line)).on('close', () => fs.writeFileSync(saved, bytes));`;
const PEER_CHECK = `${PEER_SETUP}
  bytes.set(fs.readFileSync(saved));
  let found = '';
  const flush = () => { process.stdout.write(found); found = ''; };
  lines.on('line', (line) => filter.test(line) && (found += line + '\\n').length > 65536 && flush()).on('close', flush);`;

type Command = string[];

const bitloom = (...words: string[]): Command => [process.execPath, 'dist/cli.cjs', ...words];
const script = (source: string, ...words: string[]): Command => [
  process.execPath,
  '--input-type=module',
  '-e',
  source,
  ...words,
];
/** A line of bash, where "$0" and "$1" are the files and `sort` has 256M. */
const shell = (line: string, ...paths: string[]): Command => [
  'bash',
  '-c',
  `export LC_ALL=C; ${line.replace(/\bsort\b/g, 'sort -S 256M')}`,
  ...paths,
];

const OURS = `${FOLDER}/ours.bloom`;
const THEIRS = `${FOLDER}/theirs.bloom`;
const OUTPUT = `${FOLDER}/output.txt`;
const ourBuild = (...flags: string[]): Command =>
  bitloom('build', input('distinct'), '-o', OURS, '--error-rate', String(ERROR_RATE), ...flags);
const theirBuild = (): Command => script(PEER_BUILD, input('distinct'), THEIRS);

function milliseconds([program, ...words]: Command): number {
  const output = openSync(OUTPUT, 'w');
  const started = performance.now();
  const { status } = spawnSync(program, words, { stdio: ['ignore', output, 'inherit'] });
  const elapsed = performance.now() - started;
  closeSync(output);
  if (status !== 0) throw new Error(`${program} ${words.join(' ')} ended with ${status}`);
  return elapsed;
}

/** The fastest of some runs, since the first may have to fetch the input from the disk. */
function timed(makeCommand: () => Command, runs = 2, check?: () => void): Contender {
  return () => {
    const command = makeCommand();
    return {
      measure() {
        const best = Math.min(...Array.from({ length: runs }, () => milliseconds(command)));
        check?.();
        return best;
      },
    };
  };
}

function after(first: () => Command, command: () => Command): () => Command {
  return () => {
    milliseconds(first());
    return command();
  };
}

/** A digest of the output's lines that does not depend on their order. */
function digestOfOutput(): string {
  const text = readFileSync(OUTPUT);
  let sum = 0;
  for (let at = 0, hash = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text[at], 0x01000193);
    if (text[at] === 0x0a) [sum, hash] = [(sum + hash) | 0, 0];
  }
  return `${text.length} ${sum}`;
}

/** A slow peer runs once, after our own runs have cached its input. It must print the lines that `ours` does. */
function peer(line: string, paths: () => string[], ours?: () => Command): Contender {
  const check = (): void => {
    if (!ours) return;
    const theirs = digestOfOutput();
    milliseconds(ours());
    if (digestOfOutput() !== theirs) throw new Error('the lines differ');
  };
  return timed(() => shell(line, ...paths()), 1, check);
}

const one = (): string[] => [input('tenth-repeated')];
const two = (): string[] => [input('tenth-repeated'), input('half-absent')];
const onOne =
  (command: string, ...flags: string[]) =>
  (): Command =>
    bitloom(command, ...one(), ...flags);
const onTwo = (command: string) => (): Command => bitloom(command, ...two());

const EXACT_CASES: Omit<Case, 'operations'>[] = [
  {
    name: 'dups and count, 10M URLs, a tenth repeated',
    contenders: {
      dups: timed(onOne('dups')),
      count: timed(onOne('count')),
      'dups --memory 2G': timed(onOne('dups', '--memory', '2G')),
      'dups --field 1': timed(onOne('dups', '--field', '1')),
      'sort | uniq -d': peer('sort "$0" | uniq -d', one, onOne('dups')),
    },
    targets: [
      { ours: 'dups', peer: 'sort | uniq -d', ratio: 5.5 },
      { ours: 'count', peer: 'sort | uniq -d', ratio: 5.5 },
      { ours: 'dups --memory 2G', peer: 'dups', ratio: 1 },
      { ours: 'dups --field 1', peer: 'dups', ratio: 1 / 1.5 },
    ],
  },
  {
    name: 'uniq, 10M URLs, a tenth repeated',
    contenders: {
      uniq: timed(onOne('uniq')),
      'uniq --memory 2G': timed(onOne('uniq', '--memory', '2G')),
      'sort -u': peer('sort -u "$0"', one, onOne('uniq')),
    },
    targets: [
      { ours: 'uniq', peer: 'sort -u', ratio: 4 },
      { ours: 'uniq --memory 2G', peer: 'uniq', ratio: 1 },
    ],
  },
  {
    name: 'top, 10M URLs, a tenth repeated',
    // The two break ties differently, so their lines are not compared.
    contenders: {
      top: timed(onOne('top')),
      'sort | uniq -c | sort -rn | head': peer('sort "$0" | uniq -c | sort -rn | head', one),
    },
    targets: [{ ours: 'top', peer: 'sort | uniq -c | sort -rn | head', ratio: 10 }],
  },
  {
    name: 'intersect and subtract, two files of 10M URLs, half shared',
    contenders: {
      intersect: timed(onTwo('intersect')),
      subtract: timed(onTwo('subtract')),
      'two sorts and comm': peer('comm -12 <(sort -u "$0") <(sort -u "$1")', two, onTwo('intersect')),
    },
    targets: ['intersect', 'subtract'].map((ours) => ({ ours, peer: 'two sorts and comm', ratio: 4 })),
  },
];

export const cases: Case[] = [
  {
    name: 'build, 10M URLs',
    operations: 1,
    unit: 'ms',
    contenders: {
      bitloom: timed(ourBuild),
      '--capacity': timed(() => ourBuild('--capacity', String(LINES))),
      '--threads 1': timed(() => ourBuild('--threads', '1')),
      '--memory 16M': timed(() => ourBuild('--memory', '16M')),
      [PEER]: timed(theirBuild, 1),
    },
    targets: [{ ours: 'bitloom', peer: PEER, ratio: 5 }],
  },
  {
    name: 'check, 10M URLs, half present',
    operations: 1,
    unit: 'ms',
    contenders: {
      bitloom: timed(after(ourBuild, () => bitloom('check', OURS, input('half-absent')))),
      '--count': timed(after(ourBuild, () => bitloom('check', OURS, input('half-absent'), '--count'))),
      [PEER]: timed(
        after(theirBuild, () => script(PEER_CHECK, input('half-absent'), THEIRS)),
        1
      ),
    },
    targets: [{ ours: 'bitloom', peer: PEER, ratio: 5 }],
  },
  ...EXACT_CASES.map((each) => ({ ...each, operations: 1, unit: 'ms' })),
  {
    name: 'count, 2M URLs in records',
    operations: 1,
    unit: 'ms',
    contenders: {
      lines: timed(() => bitloom('count', input('tenth-repeated', RECORDS))),
      '--csv': timed(() => bitloom('count', input('tenth-repeated', RECORDS, 'csv'), '--csv', 'url')),
      '--json, a string': timed(() =>
        bitloom('count', input('tenth-repeated', RECORDS, 'jsonl'), '--json', 'page.url')
      ),
      '--json, a number': timed(() => bitloom('count', input('tenth-repeated', RECORDS, 'jsonl'), '--json', 'id')),
    },
  },
  {
    name: 'dups, ten times the input',
    operations: 1,
    unit: 'ms',
    contenders: {
      '10M URLs': timed(() => bitloom('dups', input('tenth-repeated'))),
      '100M URLs': timed(() => bitloom('dups', input('tenth-repeated', 10 * LINES)), 1),
    },
    targets: [{ ours: '100M URLs', peer: '10M URLs', ratio: 1 / 12 }],
  },
];
