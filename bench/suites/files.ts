// Whole processes on files, start-up included. The inputs are made on first use, and kept in build/bench.
import { optimalBits, optimalHashes } from 'bitloom';
import { execFileSync, spawnSync } from 'child_process';
import { closeSync, existsSync, mkdirSync, openSync, renameSync, writeSync } from 'fs';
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
  doubled: (line: number): number => line % (LINES / 2),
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

/** The faster of two runs, since the first may have to fetch the input from the disk. */
function timed(makeCommand: () => Command, check?: () => void): Contender {
  return () => {
    const command = makeCommand();
    return {
      measure() {
        const best = Math.min(milliseconds(command), milliseconds(command));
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

/** A digest of the output's lines, in any order, after `filter`. */
function digestOfOutput(filter: string): string {
  const [program, ...words] = shell(`${filter} < "$0" | sort | cksum`, OUTPUT);
  return execFileSync(program, words, { encoding: 'utf8' });
}

interface ExactJob {
  command: string;
  kinds: (keyof typeof INPUTS)[];
  peer: string;
  line: string;
  ratio: number;
  /** Makes the two outputs comparable. */
  filter?: string;
}

function exactCase({ command, kinds, peer, line, ratio, filter = 'cat' }: ExactJob): Case {
  const paths = (): string[] => kinds.map((kind) => input(kind));
  const ours = (...flags: string[]): Command => bitloom(command, ...paths(), ...flags);
  const checkSameLines = (): void => {
    const theirs = digestOfOutput(filter);
    milliseconds(ours());
    if (digestOfOutput(filter) !== theirs) throw new Error('the lines differ');
  };
  return {
    name: `${command}, 10M URLs, ${kinds.join(' and ')}`,
    operations: 1,
    unit: 'ms',
    contenders: {
      bitloom: timed(ours),
      '--memory 2G': timed(() => ours('--memory', '2G')),
      '--field 1': timed(() => ours('--field', '1')),
      [peer]: timed(() => shell(line, ...paths()), checkSameLines),
    },
    targets: [
      { ours: 'bitloom', peer, ratio },
      { ours: '--memory 2G', peer: 'bitloom', ratio: 1 },
      { ours: '--field 1', peer: 'bitloom', ratio: 1 / 1.5 },
    ],
  };
}

const DUPS = { command: 'dups', peer: 'sort | uniq -d', line: 'sort "$0" | uniq -d', ratio: 5.5 };
const comparing = (command: string, columns: string): ExactJob => ({
  command,
  kinds: ['tenth-repeated', 'half-absent'],
  peer: 'two sorts and comm',
  line: `comm ${columns} <(sort -u "$0") <(sort -u "$1")`,
  ratio: 4,
});

const EXACT_JOBS: ExactJob[] = [
  { ...DUPS, kinds: ['tenth-repeated'] },
  { ...DUPS, kinds: ['doubled'] },
  {
    command: 'count',
    kinds: ['tenth-repeated'],
    peer: 'sort | uniq | wc -l',
    line: 'sort "$0" | uniq | wc -l',
    ratio: 5.5,
  },
  { command: 'uniq', kinds: ['tenth-repeated'], peer: 'sort -u', line: 'sort -u "$0"', ratio: 4 },
  {
    command: 'top',
    kinds: ['tenth-repeated'],
    peer: 'sort | uniq -c | sort -rn | head',
    line: 'sort "$0" | uniq -c | sort -rn | head',
    ratio: 10,
    // The two break ties differently, so only the counts are compared.
    filter: "awk '{ print $1 }'",
  },
  comparing('intersect', '-12'),
  comparing('subtract', '-23'),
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
      [PEER]: timed(theirBuild),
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
      [PEER]: timed(after(theirBuild, () => script(PEER_CHECK, input('half-absent'), THEIRS))),
    },
    targets: [{ ours: 'bitloom', peer: PEER, ratio: 5 }],
  },
  ...EXACT_JOBS.map(exactCase),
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
      '100M URLs': timed(() => bitloom('dups', input('tenth-repeated', 10 * LINES))),
    },
    targets: [{ ours: '100M URLs', peer: '10M URLs', ratio: 1 / 12 }],
  },
];
