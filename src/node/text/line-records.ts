// The formats that have one record on each line: JSON Lines and hosts files.
import { isIP } from 'net';
import { describe } from '../../check';
import { FrameWriter, fromByteString, MAX_FRAME_KEYS, RecordParser, toByteString, trimBlanks } from './frames';
import { lineError } from './line-counter';

/** Gives the keys of a line, or else what is wrong with it. */
type KeysOf = (line: string) => string[] | string;

export class LineParser implements RecordParser {
  private lines = 0;

  constructor(
    private readonly name: string,
    private readonly comment: string | undefined,
    private readonly keysOf: KeysOf
  ) {}

  parse(text: string, frames: FrameWriter): void {
    const { comment } = this;
    for (const line of text.split('\n').slice(0, -1)) {
      this.lines++;
      const trimmed = trimBlanks(line);
      if (trimmed === '' || (comment && trimmed.startsWith(comment))) continue;
      const keys = this.keysOf(trimmed);
      if (typeof keys === 'string') throw lineError(this.name, this.lines, keys);
      frames.add(line, keys);
    }
  }
}

const STRING_OR_NUMBER = /("[^"\\]*(?:\\.[^"\\]*)*")|-?\d[\d.eE+-]*/g;

function withNumbersAsStrings(json: string): string {
  return json.replace(STRING_OR_NUMBER, (token, string) => string ?? `"${token}"`);
}

/**
 * A quick way to get the original text of the number in the member with this name. It gives undefined if the name comes
 * before more than one number, or if a `\u` escape could hide another such name.
 */
function soleNumberAfter(name: string): (json: string) => string | undefined {
  if (!/^[a-z_]\w*$/i.test(name)) return () => undefined;
  const pattern = new RegExp(`${name}"\\s*:\\s*(-?\\d[\\d.eE+-]*)`, 'g');
  return (json) => {
    pattern.lastIndex = 0;
    const found = pattern.exec(json);
    return found && !pattern.test(json) && !json.includes('\\u') ? found[1] : undefined;
  };
}

function memberOf(value: unknown, name: string): unknown {
  // An array's `length` is an own property, but is not enumerable.
  const has = typeof value === 'object' && value !== null && Object.prototype.propertyIsEnumerable.call(value, name);
  return has ? (value as Record<string, unknown>)[name] : undefined;
}

const NOT_JSON_LINES = "begins a JSON array, but each record must have a line of its own; convert it with jq -c '.[]'";

export function jsonKeys(path: string): KeysOf {
  const steps = path.replace(/^\./, '').split('.');
  const soleNumber = soleNumberAfter(steps[steps.length - 1]);
  const valueIn = (record: unknown): unknown => {
    const value = steps.reduce(memberOf, record);
    // Flattened records have names with dots in them.
    return value === undefined ? memberOf(record, path) : value;
  };
  return (line) => {
    const json = fromByteString(line);
    let record: unknown;
    try {
      record = JSON.parse(json);
    } catch (error) {
      return json === '[' ? NOT_JSON_LINES : `is not JSON: ${(error as Error).message}`;
    }
    let value = valueIn(record);
    // A double would round a long id, and forget how a number was spelt.
    if (typeof value === 'number') value = soleNumber(json) ?? valueIn(JSON.parse(withNumbersAsStrings(json)));
    if (typeof value === 'string') return [toByteString(value)];
    if (value === null) return [];
    if (value !== undefined) return `has neither a string nor a number at ${describe(path)}`;
    if (Array.isArray(record) && !/^\d+$/.test(steps[0])) return NOT_JSON_LINES;
    const names = typeof record === 'object' && record ? Object.keys(record).slice(0, 20) : [];
    return `has no ${describe(path)}${names.length > 0 ? `; it has ${names.map(describe).join(', ')}` : ''}`;
  };
}

/** The names that systems give to the machine itself, which published lists repeat at their top. */
const OWN_NAME =
  /^(localhost[46]?(\.localdomain[46]?)?|local|broadcasthost|ip6-(localhost|loopback|localnet|mcastprefix|all(nodes|routers|hosts)))$/;

/** The words of a line of a hosts file, without its comment. */
export function hostsWords(line: string): string[] {
  const hash = line.indexOf('#');
  return (hash < 0 ? line : line.slice(0, hash)).match(/[^ \t]+/g) ?? [];
}

function lowerCase(name: string): string {
  // Bytes that are not UTF-8 would not survive the conversion.
  const text = fromByteString(name);
  return text.includes('\ufffd')
    ? name.replace(/[A-Z]/g, (letter) => letter.toLowerCase())
    : toByteString(text.toLowerCase());
}

export function hostsKeys(line: string): string[] | string {
  const [address, ...names] = hostsWords(line);
  if (address === undefined) return [];
  if (!isIP(address))
    return `does not begin with an address, as a line of a hosts file does: ${describe(fromByteString(line))}`;
  if (names.length === 0) return 'has an address but no name';
  if (names.length > MAX_FRAME_KEYS) return `has more than the limit of ${MAX_FRAME_KEYS} names`;
  return names.map(lowerCase).filter((name) => !OWN_NAME.test(name) && !isIP(name));
}
