import { TRIM } from '../../kernel/abi/memory-map';
import { KIB } from '../io/job';
import { CsvLayout, findLayout, isEmptyRow, nameIn } from './csv-layout';
import { Row, RowReader, valueOf } from './csv-rows';
import { FrameWriter, RecordParser, toByteString } from './frames';
import type { KeyRules } from './key-options';
import { lineError } from './line-counter';
import { MAX_LINE_BYTES } from './text';

/** The sample is parsed once for each delimiter, so it is cut off at the first line end past this. */
const SAMPLE_BYTES = 256 * KIB;

function countLines(text: string, end: number): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}

export interface CsvHeader {
  /** The row as it was written. */
  readonly text: string;
  /** Equal for two headers if rows from under one can be printed under the other. */
  readonly columns: string;
}

/** Finds the keys in one column of a CSV file. */
export class CsvParser implements RecordParser {
  private layout: CsvLayout | undefined;
  private names: string[] = [];
  /** Text that waits for the layout to be known, or for a quote to close. */
  private pending = '';
  /** How many lines came before the pending text. */
  private lines = 0;

  constructor(
    private readonly name: string,
    private readonly rules: KeyRules,
    private readonly readRows: RowReader,
    private readonly onHeader: (header: CsvHeader) => void
  ) {}

  parse(text: string, frames: FrameWriter): void {
    this.pending += text;
    this.addRows(frames, false);
    if (this.pending.length > MAX_LINE_BYTES) throw this.errorAt(0, 'opens a quote that is not closed within 4 MiB');
  }

  finish(frames: FrameWriter): void {
    this.addRows(frames, true);
    if (this.layout) {
      if (this.pending !== '') throw this.errorAt(0, 'has a quote that is never closed, or text after a closing one');
    } else if (this.readRows(this.pending, ',', () => undefined) < this.pending.length) {
      throw this.errorAt(0, 'has a quote that is never closed');
    }
  }

  private addRows(frames: FrameWriter, isLast: boolean): void {
    const layout = this.layout ?? this.begin(isLast);
    if (layout) this.drop(this.readRows(this.pending, layout.delimiter, (row) => this.addRow(row, layout, frames)));
  }

  /** Finds the layout if it can be known yet, and passes over the header and all above it. */
  private begin(isLast: boolean): CsvLayout | undefined {
    const { name: file, rules, pending } = this;
    const cut = pending.indexOf('\n', SAMPLE_BYTES) + 1;
    const sample = { file, text: cut ? pending.slice(0, cut) : pending, isAll: isLast || cut > 0 };
    const delimiter = rules.delimiter && toByteString(rules.delimiter);
    this.layout = findLayout(sample, rules.csv as string | number, delimiter, this.readRows);
    if (this.layout?.header) {
      const { header } = this.layout;
      this.names = header.cells.map(nameIn);
      this.onHeader({ text: header.text, columns: this.names.join(this.layout.delimiter) });
      this.drop(header.start + header.text.length + 1);
    }
    return this.layout;
  }

  private addRow(row: Row, { column, header }: CsvLayout, frames: FrameWriter): void {
    const { cells, text, start } = row;
    if (row.malformed) throw this.errorAt(start, 'has text after a closing quote, or a quote that is not closed');
    if (text.length > MAX_LINE_BYTES) throw this.errorAt(start, 'begins a record longer than the limit of 4 MiB');
    // Files joined by `cat` repeat their header.
    if (text === header?.text || isEmptyRow(row)) return;
    if (column >= cells.length) throw this.errorAt(start, `has no column ${column + 1}: it has only ${cells.length}`);
    if (header && cells[column].length < header.text.length && this.repeatsHeader(row, column)) return;
    const width = header?.cells.length ?? cells.length;
    if (cells.length > width && !isEmptyRow({ ...row, cells: cells.slice(width) })) {
      throw this.errorAt(start, `has ${cells.length} columns, but the header has ${width}; a quote may be missing`);
    }
    frames.add(text, [this.rules.mode & TRIM ? valueOf(cells[column]) : cells[column]]);
  }

  /** Whether a row is the header in another spelling. If its names have moved, the keys below it would be wrong. */
  private repeatsHeader({ cells, start }: Row, column: number): boolean {
    const { names } = this;
    // With only one column, a row that equals the name may just be a value.
    if (names.length < 2 || cells.length !== names.length || !names.includes(nameIn(cells[column]))) return false;
    const found = cells.map(nameIn);
    if (found.every((name, i) => name === names[i])) return true;
    if (!names.every((name) => found.includes(name))) return false;
    throw this.errorAt(start, 'is a header with the columns in another order; give joined files separately');
  }

  private drop(length: number): void {
    this.lines += countLines(this.pending, length);
    this.pending = this.pending.slice(length);
  }

  private errorAt(offset: number, problem: string): Error {
    return lineError(this.name, this.lines + countLines(this.pending, offset) + 1, problem);
  }
}
