// Every command is one of these scripts, on one Redis key. So each is atomic, is never served by a
// stale replica, and follows its key through a slot migration. All are safe to run twice.
import { LINE_BYTES, MAX_PROBES_PER_LINE } from '../kernel/memory-map';

/** Each string ends with a stamp that names its filter and its place in it. */
export const STAMP_BYTES = 24;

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
 * Takes the lines of ./probes, how many make a key, and '1' to write. Replies '1' or '0' for each key.
 * A call costs Lua far more than arithmetic, so a line is fetched whole and its probes are unrolled.
 */
function probeScript(): string {
  const words = repeat(LINE_WORDS, ', ', (i) => `words[${i}]`);
  const lineFormat = `'<${'I4'.repeat(LINE_WORDS)}'`;
  const probes = repeat(MAX_PROBES_PER_LINE, ', ', (i) => `word${i}, mask${i}`);
  const probe = (i: number): string => `
    if words[word${i}] % (2 * mask${i}) < mask${i} then
      words[word${i}], changed = words[word${i}] + mask${i}, true
    end`;
  return guarded(`
    local lines, linesPerKey, write = ARGV[3], tonumber(ARGV[4]), ARGV[5] == '1'
    local decode, encode = struct.unpack, struct.pack
    local words, answers, count, at = { ${repeat(LINE_WORDS, ', ', () => '0')} }, {}, 0, 1
    while at < #lines do
      local answer = '1'
      for _ = 1, linesPerKey do
        local first, last, ${probes}, after = decode('<ss${'BI4'.repeat(MAX_PROBES_PER_LINE)}', lines, at)
        at = after
        if write or answer == '1' then
          local changed = false
          ${words} = decode(${lineFormat}, call('GETRANGE', key, first, last))
          ${repeat(MAX_PROBES_PER_LINE, '', probe)}
          if changed then
            answer = '0'
            if write then call('SETRANGE', key, first, encode(${lineFormat}, ${words})) end
          end
        end
      end
      count = count + 1
      answers[count] = answer
    end
    return table.concat(answers)`);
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

  probe: probeScript(),

  ending: withEnding(`return ending`),

  remove: withEnding(`
    if ending == ARGV[1] then redis.call('UNLINK', KEYS[1]) end
    return ''`),
};

export type ScriptName = keyof typeof SCRIPTS;
