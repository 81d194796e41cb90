// npm run bench [-- filter…] [--targets]
// Runs the cases whose "suite: name" contains every filter. With --targets, only what targets need.
import { execFileSync } from 'child_process';
import { cpus } from 'os';
import { join } from 'path';
import { Case, loadSuite, suiteNames } from './case';
import { rounded, saveFigures } from './figures';

const words = process.argv.slice(2);
const targetsOnly = words.includes('--targets');
const filters = words.filter((word) => !word.startsWith('--')).map((word) => word.toLowerCase());

function measure(suite: string, index: number, contender: string): number {
  const script = ['-r', 'esbuild-register', join(__dirname, 'measure.ts'), suite, String(index), contender];
  const flags = ['--expose-gc', '--max-old-space-size=8192'];
  return Number(execFileSync(process.execPath, [...flags, ...script], { stdio: ['ignore', 'pipe', 'inherit'] }));
}

/** Prints a case, and returns the targets that it missed. */
function run(suite: string, index: number, { name, contenders, targets = [], unit = 'ns' }: Case): string[] {
  const needed = targets.flatMap(({ ours, peer }) => [ours, peer]);
  const names = Object.keys(contenders).filter((contender) => !targetsOnly || needed.includes(contender));
  if (names.length === 0) return [];
  console.log(`\n${suite}: ${name}`);
  const figures: Record<string, number> = {};
  for (const contender of names) {
    const figure = (figures[contender] = measure(suite, index, contender));
    const ratio = (figure / figures[names[0]]).toFixed(2);
    console.log(`  ${contender.padEnd(24)}${rounded(figure).padStart(12)} ${unit}${ratio.padStart(10)}×`);
  }
  saveFigures(suite, name, figures);
  return targets.flatMap(({ ours, peer, ratio }) => {
    const reached = figures[peer] / figures[ours];
    const line = `${ours} is ${reached.toFixed(2)}× ${peer}, target ${ratio}×`;
    console.log(`  ${reached >= ratio ? 'met   ' : 'MISSED'} ${line}`);
    return reached >= ratio ? [] : [`${suite}: ${name}: ${line}`];
  });
}

console.log(
  `Node ${process.version}, ${process.arch}, ${cpus().length} cores. Less is better; × is against the first row.`
);
const missed: string[] = [];
let matches = 0;
for (const suite of suiteNames()) {
  loadSuite(suite).forEach((benchCase, index) => {
    if (!filters.every((filter) => `${suite}: ${benchCase.name}`.toLowerCase().includes(filter))) return;
    matches++;
    missed.push(...run(suite, index, benchCase));
  });
}
if (matches === 0) {
  console.error(`No case matches "${filters.join(' ')}".`);
  process.exitCode = 2;
}
if (missed.length > 0) console.log(`\nMissed targets:\n  ${missed.join('\n  ')}`);
