// Whole processes on files, start-up included. The inputs are made on first use, and kept in build/bench.
import { optimalBits, optimalHashes } from 'bitloom';
import { spawnSync } from 'child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeSync } from 'fs';
import type { Case, Contender } from '../case';
import { peerFile } from '../peers';
import { keyMakers, scatter } from '../keys';

const FOLDER = 'build/bench/files';
const LINES = 10_000_000;
const ERROR_RATE = 1e-4;
const PEER = 'readline + bloomfilter';
const SORT = 'sort | uniq -d';

/** Which URL is on each line. */
const INPUTS = {
  distinct: (line: number): number => line,
  'half-absent': (line: number): number => (scatter(line) & 1 ? line : LINES + line),
  'tenth-repeated': (line: number): number => (line % 10 === 9 ? scatter(line) % line : line),
  doubled: (line: number): number => line % (LINES / 2),
};

function input(kind: keyof typeof INPUTS, lines = LINES): string {
  const path = `${FOLDER}/${kind}-${lines}.txt`;
  if (existsSync(path)) return path;
  mkdirSync(FOLDER, { recursive: true });
  const file = openSync(`${path}.part`, 'w');
  for (let line = 0; line < lines; ) {
    let text = '';
    for (const end = Math.min(lines, line + 1000); line < end; line++) {
      text += `${keyMakers['60-byte URLs'](INPUTS[kind](line))}\n`;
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
const sortUniq = (path: string): Command => ['sh', '-c', 'LC_ALL=C sort -S 256M "$0" | LC_ALL=C uniq -d', path];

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

const outputLines = (): string[] => readFileSync(OUTPUT, 'latin1').split('\n');

function dupsCase(kind: keyof typeof INPUTS): Case {
  const dups = (): Command => bitloom('dups', input(kind), '--memory', '256M');
  const checkSameLines = (): void => {
    const theirs = new Set(outputLines());
    milliseconds(dups());
    const ours = outputLines();
    if (ours.length !== theirs.size || !ours.every((line) => theirs.delete(line))) throw new Error('the lines differ');
  };
  return {
    name: `dups, 10M URLs, ${kind}`,
    operations: 1,
    unit: 'ms',
    contenders: { bitloom: timed(dups), [SORT]: timed(() => sortUniq(input(kind)), checkSameLines) },
    targets: [{ ours: 'bitloom', peer: SORT, ratio: 3 }],
  };
}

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
  dupsCase('tenth-repeated'),
  dupsCase('doubled'),
  {
    name: 'dups, ten times the input',
    operations: 1,
    unit: 'ms',
    contenders: {
      '10M URLs': timed(() => bitloom('dups', input('tenth-repeated'))),
      '100M URLs': timed(() => bitloom('dups', input('tenth-repeated', 10 * LINES))),
    },
  },
];
