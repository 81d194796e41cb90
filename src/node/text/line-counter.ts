/** The outcome of splitting a chunk of text. */
export interface Scanned {
  /** How many lines were passed: all of the chunk's, or those before the fault. */
  readonly lines: number;
  /** What is wrong with the next line, as the words that follow "line 7". */
  readonly fault?: string;
}

/** Stops the work on a chunk at a bad line. `line` counts from 1 within the chunk, as in the kernel's own errors. */
export class LineFault extends Error {
  constructor(readonly line: number, problem: string) {
    super(problem);
  }
}

/** Runs `scan`, which returns a number of lines, and reports a bad line as data that can pass between threads. */
export function scanning(encoding: string | undefined, scan: () => number): Scanned {
  try {
    return { lines: scan() };
  } catch (error) {
    if (error instanceof LineFault) return { lines: error.line - 1, fault: error.message };
    const { line } = error as { line?: number };
    if (line === undefined) throw error;
    const remedy = 'name the encoding, as in --encoding latin1 or --encoding utf-16le, or give --encoding bytes';
    return { lines: line - 1, fault: `is not ${encoding ?? 'UTF-8'} text; ${remedy}` };
  }
}

export function lineError(name: string, line: number, problem: string): Error {
  return new RangeError(`${name}: line ${line} ${problem}`);
}

/**
 * Counts the lines of one input, so that an error can give its line number. A chunk's scanner knows only its own lines.
 */
export class LineCounter {
  private lines = 0;

  constructor(readonly name: string) {}

  /** Takes the outcome of each chunk in order, and throws if it has a fault. */
  pass({ lines, fault }: Scanned): void {
    this.lines += lines;
    if (fault) throw lineError(this.name, this.lines + 1, fault);
  }
}
