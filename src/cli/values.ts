// Numbers and sizes as people type them, and as they like to read them.
import { InvalidArgumentError } from 'commander';
import { MIN_MEMORY } from '../node/io/job';

const NUMBER = /^((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?([a-z%]*)$/i;
/** Accept separators only in groups of three digits: "1,5" means one and a half in much of the world. */
const GROUPED = /^[1-9]\d{0,2}([,_])\d{3}(\1\d{3})*$/;

const COUNT_UNITS = new Map(Object.entries({ '': 1, k: 1e3, m: 1e6, g: 1e9, b: 1e9, t: 1e12 }));
const RATE_UNITS = new Map(Object.entries({ '': 1, '%': 0.01 }));
const SIZE_UNITS = new Map(
  ['', 'k', 'm', 'g', 't'].flatMap((prefix, power) =>
    (prefix ? ['', 'b', 'ib'] : ['', 'b']).map((suffix) => [prefix + suffix, 1024 ** power] as const)
  )
);

/** NaN unless the text is a number with one of the units. */
function quantity(text: string, units: Map<string, number>): number {
  const [, digits, unit = ''] = NUMBER.exec(GROUPED.test(text) ? text.replace(/\D/g, '') : text.trim()) ?? [];
  const scale = units.get(unit.toLowerCase()) ?? NaN;
  // Rounded, since in binary 1.1 × 1000 is not quite 1100.
  return scale === 1 ? Number(digits) : Number((Number(digits) * scale).toPrecision(15));
}

export function integerParser(min: number, max: number, expected?: string): (text: string) => number {
  return (text) => {
    const value = quantity(text, COUNT_UNITS);
    if (Number.isInteger(value) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Expected a whole number ${expected ?? `from ${min} to ${max}`}.`);
  };
}

export const parseCapacity = integerParser(1, Number.MAX_SAFE_INTEGER, 'above 0, such as 50000, 10M or 1e10');

export function parseRate(text: string): number {
  const value = quantity(text, RATE_UNITS);
  if (value > 0 && value < 1) return value;
  throw new InvalidArgumentError('Expected a rate above 0 and below 1, such as 0.01, 1e-4 or 0.1%.');
}

export function parseSize(text: string): number {
  const value = Math.floor(quantity(text, SIZE_UNITS));
  if (Number.isSafeInteger(value) && value >= MIN_MEMORY) return value;
  throw new InvalidArgumentError('Expected a size of at least 64K, such as 256M or 4G.');
}

/** Not `toLocaleString`, whose first call takes longer than a small job. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  let power = 0;
  while (bytes / 1000 ** power >= 999.5 && power < units.length - 1) power++;
  return `${power === 0 ? Math.round(bytes) : (bytes / 1000 ** power).toPrecision(3)} ${units[power]}`;
}

export function formatRate(rate: number): string {
  if (rate === 0) return '0';
  const figure = rate >= 0.001 ? rate.toPrecision(3) : rate.toExponential(2);
  return rate > 1e-15 && rate < 0.5 ? `${figure} (1 in ${formatCount(1 / rate)})` : figure;
}

export function formatSeconds(seconds: number): string {
  const whole = Math.ceil(seconds);
  if (whole < 60) return `${whole} s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes} min ${whole % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function formatTable(rows: Record<string, string | number>): string {
  const width = Math.max(...Object.keys(rows).map((label) => label.length)) + 2;
  return Object.entries(rows)
    .map(([label, value]) => `${label.padEnd(width)}${value}`)
    .join('\n');
}
