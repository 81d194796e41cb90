// Rows of CSV, as Papa Parse reads them.
import type { Parser, ParseConfig, ParseResult } from 'papaparse';
import { trimBlanks } from './frames';

export interface Row {
  readonly cells: string[];
  /** The row as it was written, without its ending. */
  readonly text: string;
  /** The offset at which it starts. */
  readonly start: number;
  /** Whether text follows a closing quote. */
  readonly malformed: boolean;
}

/** Visits the complete rows of a text whose lines end in LF, and returns the offset after them. */
export type RowReader = (text: string, delimiter: string, visit: (row: Row) => void) => number;

/** Loads the library, which jobs that read no CSV should not wait for. */
export async function loadRowReader(comment: string | undefined): Promise<RowReader> {
  const { default: papa } = await import('papaparse');
  return (text, delimiter, visit) => {
    let start = 0;
    const skipComments = (): void => {
      while (comment && text.startsWith(comment, start)) start = text.indexOf('\n', start) + 1;
    };
    const step = ({ data: [cells], errors, meta }: ParseResult<string[]>): void => {
      skipComments();
      const row = text.slice(start, meta.cursor - 1);
      // The library knows only comments that begin in the first column.
      const isComment = comment && cells[0].trimStart().startsWith(comment) && row.trimStart().startsWith(comment);
      if (!isComment) visit({ cells, text: row, start, malformed: errors.length > 0 });
      start = meta.cursor;
    };
    // Only the core parser can leave an unfinished row for later. Its `fastMode` is in fact slower here.
    const config = { delimiter, newline: '\n', comments: comment !== delimiter && comment, fastMode: false, step };
    const parser: Parser = new papa.Parser(config as unknown as ParseConfig);
    parser.parse(text, 0, true);
    skipComments();
    return start;
  };
}

/** A cell without the blanks around it. The parser treats quotes after a blank as text, so they are removed here. */
export function valueOf(cell: string): string {
  const value = trimBlanks(cell);
  return cell[0] === ' ' && /^".*"$/.test(value) ? value.slice(1, -1).replace(/""/g, '"') : value;
}
