// npm run bench:report
// Writes the last figures into docs/benchmarks.md and draws docs/speed.svg. A suite that has not run
// in full keeps the table that it has.
import { readFileSync, writeFileSync } from 'fs';
import { Case, loadSuite, suiteNames } from './case';
import { drawChart } from './chart';
import { Figures, loadFigures, rounded } from './figures';

const PAGE = 'docs/benchmarks.md';

const row = (cells: string[]): string => `| ${cells.map((cell) => cell.replace(/\|/g, '\\|')).join(' | ')} |\n`;

function verdicts({ targets = [] }: Case, figures: Figures): string {
  const texts = targets.map(({ ours, peer, ratio }) => {
    const reached = figures[peer] / figures[ours];
    const text = `${ours === Object.keys(figures)[0] ? '' : `${ours} `}${rounded(reached)}× ${peer} (${ratio}×)`;
    return reached >= ratio ? text : `**${text}**`;
  });
  return texts.join('; ');
}

function tableOf(suite: string): string | undefined {
  const cases = loadSuite(suite);
  const columns = [...new Set(cases.flatMap(({ contenders }) => Object.keys(contenders)))];
  let table = row(['Case', ...columns, 'Speed (target)']) + row(['---', ...columns.map(() => '--:'), '---']);
  for (const benchCase of cases) {
    const { name, unit, contenders } = benchCase;
    const figures = loadFigures(suite, name) ?? {};
    if (!Object.keys(contenders).every((contender) => contender in figures)) return undefined;
    const cells = columns.map((column) => (column in figures ? rounded(figures[column]) : ''));
    table += row([unit ? `${name} (${unit})` : name, ...cells, verdicts(benchCase, figures)]);
  }
  return cases.length > 0 ? table : undefined;
}

let page = readFileSync(PAGE, 'utf8');
for (const suite of suiteNames()) {
  const place = new RegExp(`(<!-- ${suite} -->\n)[^]*?(<!-- /${suite} -->)`);
  if (!place.test(page)) throw new Error(`${PAGE} has no place for the suite ${suite}`);
  const table = tableOf(suite);
  if (table) page = page.replace(place, (_, start, end) => `${start}\n${table}\n${end}`);
  else console.log(`${suite}: not run in full, so left as it is`);
}
writeFileSync(PAGE, page);

const chart = drawChart();
if (chart) writeFileSync('docs/speed.svg', chart);
