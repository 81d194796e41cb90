// The options that say how text becomes keys, which every job that reads text takes.
import { TextDecoder } from 'util';
import { checkInteger, rangeError, typeError, checkBoolean } from '../../check';
import { UTF8_ONLY } from '../../kernel/abi/memory-map';
import { modeOf } from '../../kernel/keys/lines';

/** How a job reads its text. Give at most one of `field`, `csv`, `json`, `hosts` and `wholeLine`. */
export interface KeyOptions {
  /** An encoding that `TextDecoder` knows, such as `'latin1'` or `'utf-16le'`, or `'bytes'` for any bytes. */
  encoding?: string;
  /** Lines that begin with this, after any blanks, are skipped. */
  comment?: string;
  /** The key is this word of each line, from 1. Runs of blanks separate words, unless there is a `delimiter`. */
  field?: number;
  /** What separates the words for `field`, or the columns for `csv`. */
  delimiter?: string;
  /** The key is this column of CSV or TSV: a name in the header, in any letter case, or a number if there is none. */
  csv?: string | number;
  /** The key is the string or number at this path in each line of JSON Lines, as in `'user.id'`. */
  json?: string;
  /** The keys are the names in a hosts file, in lower case. */
  hosts?: boolean;
  /** The key is the line, even in a file that looks like a hosts file, CSV or JSON Lines. */
  wholeLine?: boolean;
}

/** What a job that compares lines exactly takes. */
export const KEY_OPTIONS = ['encoding', 'comment', 'field', 'delimiter', 'csv', 'json', 'hosts', 'wholeLine'] as const;
/** What a job that makes or queries a filter takes. */
export const FILTER_KEY_OPTIONS = [...KEY_OPTIONS, 'trim'] as const;

const FORMS = ['field', 'csv', 'json', 'hosts', 'wholeLine'] as const;
export const MAX_FIELD = 2 ** 22;

/** Checked options, as plain data that any thread can be given. */
export interface KeyRules extends Readonly<Omit<KeyOptions, 'hosts' | 'wholeLine'>> {
  readonly form: 'line' | 'field' | 'csv' | 'json' | 'hosts';
  /** The line splitter's flags. */
  readonly mode: number;
  /** Whether the text has to be converted to UTF-8. */
  readonly decodes: boolean;
  /** Whether an input that plainly holds records is refused, because no option says where their keys are. */
  readonly refusesRecords: boolean;
}

function checkText(name: string, value: unknown): void {
  if (value === undefined) return;
  if (typeof value !== 'string') throw typeError(name, 'a string', value);
  if (!/^[^\r\n]+$/.test(value)) throw rangeError(name, 'text without line breaks, and not empty', value);
}

function needsDecoding(encoding: string | undefined): boolean {
  try {
    return encoding !== 'bytes' && new TextDecoder(encoding).encoding !== 'utf-8';
  } catch {
    throw rangeError('encoding', '"bytes" or a name that TextDecoder knows, such as "latin1" or "utf-16le"', encoding);
  }
}

function formOf(options: KeyOptions): KeyRules['form'] {
  const { field, csv, delimiter, hosts = false, wholeLine = false } = options;
  checkBoolean('hosts', hosts);
  checkBoolean('wholeLine', wholeLine);
  for (const name of ['encoding', 'comment', 'delimiter', 'json'] as const) checkText(name, options[name]);
  if (field !== undefined) checkInteger('field', field, 1, MAX_FIELD);
  if (typeof csv === 'number' || /^\d+$/.test(String(csv))) checkInteger('csv', Number(csv), 1, MAX_FIELD);
  else checkText('csv', csv);
  const [form = 'wholeLine', second] = FORMS.filter((name) => options[name] !== undefined && options[name] !== false);
  if (second) throw new TypeError(`${form} and ${second} each pick the key: give only one`);
  if (delimiter !== undefined && form !== 'field' && form !== 'csv') {
    throw new TypeError('delimiter goes only with field or csv');
  }
  if (form === 'csv' && delimiter?.includes('"')) throw rangeError('delimiter', 'free of quotes for csv', delimiter);
  return form === 'wholeLine' ? 'line' : form;
}

/** The rules for a filter's keys, which must be the same bytes as the strings that a program will look up. */
export function filterKeyRules(options: KeyOptions & { trim?: boolean }): KeyRules {
  const { encoding, comment, field, delimiter, csv, json, trim } = options;
  const form = formOf(options);
  const mode = modeOf({ trim, encoding }) | (form === 'json' ? UTF8_ONLY : 0);
  const refusesRecords = form === 'line' && !options.wholeLine;
  return {
    form,
    mode,
    encoding,
    decodes: needsDecoding(encoding),
    refusesRecords,
    comment,
    field,
    delimiter,
    csv,
    json,
  };
}

/** The rules for jobs that copy lines through. Unless an encoding is named, they take any bytes and change none. */
export function exactKeyRules(options: KeyOptions): KeyRules {
  // Only CSV is trimmed, because blanks after a comma are not part of the value.
  const rules = { ...filterKeyRules({ ...options, trim: options.csv !== undefined }), refusesRecords: false };
  const { form, encoding = 'bytes' } = rules;
  if (encoding !== 'bytes' || form === 'json') return rules;
  return { ...rules, mode: form === 'line' || form === 'field' ? 0 : rules.mode & ~UTF8_ONLY };
}
