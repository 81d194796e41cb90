// The last figures of each case, kept in build/bench for the report.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'fs';
import { join } from 'path';

const FOLDER = 'build/bench';

/** Each contender's figure. Less is better. */
export type Figures = Record<string, number>;

function fileOf(suite: string, name: string): string {
  return join(FOLDER, `${`${suite} ${name}`.replace(/\W+/g, '-')}.json`);
}

export function saveFigures(suite: string, name: string, figures: Figures): void {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(fileOf(suite, name), JSON.stringify(figures));
}

export function loadFigures(suite: string, name: string): Figures | undefined {
  const file = fileOf(suite, name);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

export function rounded(value: number): string {
  return value >= 99.95 ? Math.round(value).toLocaleString('en') : value.toPrecision(3);
}
