// Works out the delimiter, the header and the key's column from the first rows of a CSV file.
import { describe } from '../../check';
import { Row, RowReader, valueOf } from './csv-rows';
import { fromByteString, trimBlanks } from './frames';

const DELIMITERS = [',', ';', '\t', '|'];
/** How many rows are looked at. The header must be among them. */
export const SAMPLE_ROWS = 50;

export interface CsvLayout {
  readonly delimiter: string;
  /** From 0. */
  readonly column: number;
  readonly header?: Row;
}

/** The first rows as one delimiter cuts them. */
interface Reading {
  readonly delimiter: string;
  readonly rows: Row[];
  /** The commonest number of cells. */
  readonly width: number;
  /** How many well-formed rows have that number. */
  readonly agreeing: number;
}

export function isEmptyRow({ cells }: Row): boolean {
  return cells.every((cell) => trimBlanks(cell) === '');
}

function filledCells({ cells }: Row): number {
  return cells.filter((cell) => trimBlanks(cell) !== '').length;
}

function plainName(name: string): string {
  return name.trim().normalize().toLowerCase();
}

/** A cell as the name of a column, in the form in which names are compared. */
export function nameIn(cell: string): string {
  return plainName(fromByteString(valueOf(cell)));
}

function readingOf(text: string, delimiter: string, readRows: RowReader): Reading {
  const rows: Row[] = [];
  readRows(text, delimiter, (row) => rows.length < SAMPLE_ROWS && !isEmptyRow(row) && rows.push(row));
  const widths = rows.filter((row) => !row.malformed).map(({ cells }) => cells.length);
  const rowsOf = (width: number): number => widths.filter((each) => each === width).length;
  const [width = 1] = [...widths].sort((a, b) => rowsOf(b) - rowsOf(a) || b - a);
  return { delimiter, rows, width, agreeing: rowsOf(width) };
}

/** The likeliest first: a delimiter that cuts rows at all, then one that cuts them evenly, then one that cuts more. */
function byLikelihood(a: Reading, b: Reading): number {
  return +(b.width > 1) - +(a.width > 1) || b.agreeing - a.agreeing || b.width - a.width;
}

/** Without a header, only the rows show the delimiter. Decimal commas between semicolons can make two fit. */
function checkIsSoleDelimiter(file: string, likeliest: Reading, next: Reading | undefined): void {
  if (!next || next.width === 1 || next.agreeing < likeliest.agreeing) return;
  const choices = [likeliest, next].map(({ delimiter }) => JSON.stringify(delimiter)).join(' or by ');
  throw new RangeError(`${file}: the columns could be separated by ${choices}; say which with --delimiter`);
}

/** Digits are a column's number, unless there is no such column and they are a name in the first row, as a year is. */
function isColumnNumber(name: string, readings: Reading[]): boolean {
  const firstRows = readings.flatMap(({ rows }) => rows.slice(0, 1));
  const isName =
    firstRows.every(({ cells }) => cells.length < Number(name)) &&
    firstRows.some((row) => columnsNamed(name, row).length > 0);
  return /^\d+$/.test(name) && !isName;
}

/**
 * Whether a row may be a title above the header: it has empty cells, is prose with a comma, or has an empty line after
 * it.
 */
function mayBeTitle(row: Row, next: Row, { width, delimiter }: Reading): boolean {
  const isProse = row.text.includes(`${delimiter} `) && !next.text.includes(`${delimiter} `);
  return width === 1 || filledCells(row) !== width || isProse || next.start > row.start + row.text.length + 1;
}

/** The columns that a name stands for. An exact match wins over those in another letter case. */
function columnsNamed(name: string, { cells }: Row): number[] {
  const names = cells.map((cell) => fromByteString(valueOf(cell)));
  const matching = names.flatMap((each, column) => (plainName(each) === plainName(name) ? [column] : []));
  const exact = matching.filter((column) => names[column].trim() === name);
  return exact.length > 0 ? exact : matching;
}

/**
 * The header is the first row that has the name, provided that all rows before it can be titles. Otherwise the name is
 * just a value.
 */
function headerIn(reading: Reading, name: string): Row | undefined {
  const { rows, width } = reading;
  const found = rows.findIndex((row) => columnsNamed(name, row).length > 0 && (row.cells.length > 1 || width === 1));
  return rows.slice(0, found).every((row, i) => found < 0 || mayBeTitle(row, rows[i + 1], reading))
    ? rows[found]
    : undefined;
}

function unknownColumn(file: string, name: string, { rows, width }: Reading): Error {
  const header = rows.find((row) => row.cells.length === width && 2 * filledCells(row) > width) ?? rows[0];
  const columns = header.cells.map((cell) => JSON.stringify(fromByteString(trimBlanks(cell)).slice(0, 100)));
  return new RangeError(`${file}: there is no column ${describe(name)}; the columns are ${columns.join(', ')}`);
}

/**
 * The layout of a file that begins with `text`. Returns undefined if there are no rows, or if more text is needed. With
 * `isAll` it never asks for more. A header in the first row is enough, so that a slow pipe is answered at once.
 */
export function findLayout(
  { file, text, isAll }: { file: string; text: string; isAll: boolean },
  wanted: string | number,
  delimiter: string | undefined,
  readRows: RowReader
): CsvLayout | undefined {
  const readings = (delimiter ? [delimiter] : DELIMITERS).map((each) => readingOf(text, each, readRows));
  const name = String(wanted);
  const isNumber = isColumnNumber(name, readings);
  const isSettled = isAll || readings.some(({ rows }) => rows.length === SAMPLE_ROWS);
  const layoutWith = (header: Row, reading: Reading): CsvLayout => {
    const [column, second] = columnsNamed(name, header);
    if (second !== undefined) {
      throw new RangeError(`${file}: columns ${column + 1} and ${second + 1} are both named ${describe(name)}`);
    }
    return { delimiter: reading.delimiter, column, header };
  };

  const headed = readings.find(
    ({ rows: [first] }) => first?.cells.length > 1 && columnsNamed(name, first).length > 0 && filledCells(first) > 1
  );
  if (headed && !isNumber) return layoutWith(headed.rows[0], headed);
  if (!isSettled && !(isNumber && delimiter)) return undefined;
  const [likeliest, next] = readings.sort(byLikelihood);
  if (likeliest.rows.length === 0) return undefined;
  if (isNumber) {
    checkIsSoleDelimiter(file, likeliest, next);
    return { delimiter: likeliest.delimiter, column: Number(name) - 1 };
  }
  for (const reading of readings) {
    const header = headerIn(reading, name);
    if (header) return layoutWith(header, reading);
  }
  throw unknownColumn(file, name, likeliest);
}
