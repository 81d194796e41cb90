// Every command is one of these scripts, on one Redis key. So each is atomic, is never served by a
// stale replica, and follows its key through a slot migration. All are safe to run twice.
import { LINE_BYTES } from '../kernel/abi/memory-map';
import type { Geometry } from '../kernel/segment';

/** Each string ends with a stamp that names its filter and its place in it. */
const STAMP_BYTES = 24;

const LINE_WORDS = LINE_BYTES / 4;

function repeat(count: number, separator: string, make: (i: number) => string): string {
  return Array.from({ length: count }, (_, i) => make(i + 1)).join(separator);
}

/** Takes the stamp and its offset, and replies nil without it: a write would re-create a lost string as zeros. */
function guarded(body: string): string {
  return `
    local call, key = redis.call, KEYS[1]
    if call('GETRANGE', key, ARGV[2], ARGV[2] + ${STAMP_BYTES}) ~= ARGV[1] then return false end
    ${body}`;
}

/**
 * Takes lines as ./probes encodes them, and replies '1' for each key that was present and '0' for each other.
 * A call costs Lua far more than arithmetic, so a line is fetched whole and its probes are unrolled.
 */
function probeScript({ linesPerKey, probesPerLine }: Geometry, maskFormat: string, visitLine: string): string {
  const probes = repeat(probesPerLine, ', ', (i) => `index${i}, mask${i}`);
  return guarded(`
    local decode, encode, byte = struct.unpack, struct.pack, string.byte
    local lines, at, words, answers, count = ARGV[3], 1, {}, {}, 0
    while at < #lines do
      local present = true
      for _ = 1, ${linesPerKey} do
        local first, last, ${probes}, after = decode('<ss${`B${maskFormat}`.repeat(probesPerLine)}', lines, at)
        at = after
        ${visitLine}
      end
      count = count + 1
      answers[count] = present and '1' or '0'
    end
    return table.concat(answers)`);
}

/** Probes bytes, and stops at a key's first clear bit. */
export function testScript(geometry: Geometry): string {
  const isSet = (i: number): string => `byte(line, index${i}) % (2 * mask${i}) >= mask${i}`;
  const visitLine = `
    if present then
      local line = call('GETRANGE', key, first, last)
      present = ${repeat(geometry.probesPerLine, ' and ', isSet)}
    end`;
  return probeScript(geometry, 'B', visitLine);
}

/** Probes 32-bit words, since it has to take a whole line apart and put it together again. */
export function addScript(geometry: Geometry): string {
  const words = repeat(LINE_WORDS, ', ', (i) => `words[${i}]`);
  const lineFormat = `'<${'I4'.repeat(LINE_WORDS)}'`;
  const set = (i: number): string => `
    if words[index${i}] % (2 * mask${i}) < mask${i} then
      words[index${i}], changed = words[index${i}] + mask${i}, true
    end`;
  const visitLine = `
    local changed = false
    ${words} = decode(${lineFormat}, call('GETRANGE', key, first, last))
    ${repeat(geometry.probesPerLine, '', set)}
    if changed then
      present = false
      call('SETRANGE', key, first, encode(${lineFormat}, ${words}))
    end`;
  return probeScript(geometry, 'I4', visitLine);
}

/** A key of another type counts as an empty string, so that it can be destroyed like a damaged one. */
function withEnding(body: string): string {
  return `
    local ending = redis.pcall('GETRANGE', KEYS[1], -${STAMP_BYTES}, -1)
    if type(ending) ~= 'string' then ending = '' end
    ${body}`;
}

export const SCRIPTS = {
  get: `return redis.call('GET', KEYS[1]) or ''`,

  // Replaces one value by another, with '' for none, and replies with the value that results.
  // Deleting first lets the write through on a server that is out of memory.
  swap: `
    local found = redis.call('GET', KEYS[1]) or ''
    if found ~= ARGV[1] then return found end
    redis.call('DEL', KEYS[1])
    if ARGV[2] ~= '' then redis.call('SET', KEYS[1], ARGV[2]) end
    return ARGV[2]`,

  allocate: `
    if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('SETRANGE', KEYS[1], ARGV[2], ARGV[1]) end
    ${guarded(`return ''`)}`,

  check: guarded(`return ''`),

  read: guarded(`return call('GETRANGE', key, ARGV[3], ARGV[4])`),

  // Bits are never cleared, so a range that has as many as when it was read has not changed.
  write: guarded(`
    if call('BITCOUNT', key, ARGV[3], ARGV[4]) ~= tonumber(ARGV[6]) then return '0' end
    call('SETRANGE', key, ARGV[3], ARGV[5])
    return '1'`),

  ending: withEnding(`return ending`),

  remove: withEnding(`
    if ending == ARGV[1] then redis.call('UNLINK', KEYS[1]) end
    return ''`),
};
