// Refuses a CSV, JSON Lines or hosts file that is given as a plain list. A filter of its whole lines would match no
// key.
import { isIP } from 'net';
import { KIB } from '../io/job';
import { hostsWords } from './line-records';

const SAMPLE_LINES = 20;
/** Published lists open with long comments, so this much is searched for the first lines that are not. */
const SAMPLE_BYTES = 256 * KIB;

function isHostsLine(line: string): boolean {
  const [address = '', ...names] = hostsWords(line);
  return (
    isIP(address) > 0 &&
    names.length > 0 &&
    names.every((name) => /^[\w.\x80-\xff-]+$/.test(name)) &&
    !/^\d+$/.test(names[0])
  );
}

function hasSeveralColumns(line: string): boolean {
  return /[,;\t]/.test(line.replace(/"[^"]*"/g, ''));
}

function adviceOn(name: string, lines: string[]): string | undefined {
  const most = (test: (line: string) => boolean): boolean => 2 * lines.filter(test).length > lines.length;
  const [, extension] = /\.(\w+)(\.gz)?$/.exec(name.toLowerCase()) ?? [];
  if (['csv', 'tsv'].includes(extension) && most(hasSeveralColumns)) {
    return 'this has several columns; name the one with the keys by --csv COLUMN';
  }
  if (['jsonl', 'ndjson'].includes(extension) && most((line) => /^[{[]/.test(line))) {
    return 'this is JSON Lines; name the field with the keys by --json PATH';
  }
  return most(isHostsLine) ? 'this is a hosts file; take its names as the keys by --hosts' : undefined;
}

/**
 * Throws if an input that begins with this text plainly holds records. Returns false if the text has nothing but
 * comments to go by, so that the next chunk should be looked at.
 */
export function checkIsPlainList(name: string, text: Buffer, comment = '#'): boolean {
  const lines: string[] = [];
  for (const [found] of text.toString('latin1', 0, SAMPLE_BYTES).matchAll(/[^\r\n]+/g)) {
    const line = found.trim();
    if (line !== '' && !line.startsWith('#') && !line.startsWith(comment) && lines.push(line) === SAMPLE_LINES) break;
  }
  const advice = adviceOn(name, lines);
  if (advice) throw new RangeError(`${name}: ${advice}, or give --whole-line`);
  return lines.length > 0;
}
