// npm run bench:report
// Writes the last figures into docs/benchmarks.md and draws docs/speed.svg. A suite that has not run
// in full keeps the table that it has.
import { readFileSync, writeFileSync } from 'fs';
import { Case, loadSuite, suiteNames } from './case';
import { drawChart } from './chart';
import { Figures, loadFigures, rounded } from './figures';

const PAGE = 'docs/benchmarks.md';

type Result = Case & { figures: Figures };

const row = (cells: string[]): string => `| ${cells.map((cell) => cell.replace(/\|/g, '\\|')).join(' | ')} |\n`;

/** How many times as fast we are as each contender that the case is judged against. */
function comparisons({ targets = [], figures }: Result): string {
  const first = Object.keys(figures)[0];
  return targets
    .map(({ ours, peer }) => `${ours === first ? '' : `${ours} `}${rounded(figures[peer] / figures[ours])}× ${peer}`)
    .join('; ');
}

const namesOf = ({ contenders }: Case): string[] => Object.keys(contenders);

/** A case that has little in common with the one before starts a new table, which would otherwise be mostly gaps. */
function groupsOf(cases: Result[]): Result[][] {
  const groups: Result[][] = [];
  cases.forEach((benchCase, i) => {
    const shared = namesOf(benchCase).filter((name) => i > 0 && name in cases[i - 1].contenders);
    if (shared.length < Math.min(2, namesOf(benchCase).length)) groups.push([]);
    groups[groups.length - 1].push(benchCase);
  });
  return groups;
}

function tableOf(cases: Result[]): string {
  const fullestFirst = cases.map(namesOf).sort((a, b) => b.length - a.length);
  const columns = [...new Set(fullestFirst.flat())];
  const rows = [
    ['Case', ...columns, 'Speed'],
    ['---', ...columns.map(() => '--:'), '---'],
  ];
  for (const benchCase of cases) {
    const { name, unit, figures } = benchCase;
    const cells = columns.map((column) => (column in figures ? rounded(figures[column]) : ''));
    rows.push([unit ? `${name} (${unit})` : name, ...cells, comparisons(benchCase)]);
  }
  const hasTargets = cases.some(({ targets }) => targets?.length);
  return rows.map((cells) => row(hasTargets ? cells : cells.slice(0, -1))).join('');
}

function tablesOf(suite: string): string | undefined {
  const results = loadSuite(suite).map((benchCase) => ({
    ...benchCase,
    figures: loadFigures(suite, benchCase.name) ?? {},
  }));
  const hasRun = (result: Result): boolean => namesOf(result).every((name) => name in result.figures);
  return results.every(hasRun) ? groupsOf(results).map(tableOf).join('\n') : undefined;
}

let page = readFileSync(PAGE, 'utf8');
for (const suite of suiteNames()) {
  const place = new RegExp(`(<!-- ${suite} -->\n)[^]*?(<!-- /${suite} -->)`);
  if (!place.test(page)) throw new Error(`${PAGE} has no place for the suite ${suite}`);
  const tables = tablesOf(suite);
  if (tables) page = page.replace(place, (_, start, end) => `${start}\n${tables}\n${end}`);
  else console.log(`${suite}: not run in full, so left as it is`);
}
writeFileSync(PAGE, page);

const chart = drawChart();
if (chart) writeFileSync('docs/speed.svg', chart);
