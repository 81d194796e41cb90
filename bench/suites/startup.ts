// From before the import to the first answer, in a new process.
import { execFileSync } from 'child_process';
import { writeFileSync } from 'fs';
import type { Case, Contender } from '../case';

const RUNS = 15;

function startup(file: string, load: string): Contender {
  // The clock is read once beforehand, since its first use loads a module of Node's.
  const script = `performance.now(); const start = performance.now();
    const { BloomFilter } = ${load};
    const filter = new BloomFilter({ capacity: 1000 });
    filter.add('key');
    const time = filter.has('key') && performance.now() - start;
    process.stdout.write(String(time));`;
  const once = (): number => Number(execFileSync(process.execPath, [file]));
  return () => {
    writeFileSync(file, script);
    return { measure: () => Array.from({ length: RUNS }, once).sort((a, b) => a - b)[RUNS >> 1] };
  };
}

export const cases: Case[] = [
  {
    name: 'import and first answer',
    operations: 1,
    unit: 'ms',
    contenders: {
      require: startup('build/startup.cjs', "require('bitloom')"),
      import: startup('build/startup.mjs', "await import('bitloom')"),
      'require bitloom/js': startup('build/startup.cjs', "require('bitloom/js')"),
    },
  },
];
