// Every command that bitloom sends is one of these Lua scripts, on one Redis key. So each is atomic, never
// goes to a replica, and follows its key through a slot migration. Running one twice does no harm.
import type { Shape } from '../filters/shape';
import { CACHE_LINE_BYTES } from '../kernel/abi/memory-map';

/** Each string ends with a stamp: its filter's id and its own index. */
const STAMP_BYTES = 24;
/** From layout 2 on, two 32-bit counters come before the stamp: the string's set bits, and its quota of them. */
export const COUNTER_BYTES = 8;

const LINE_WORDS = CACHE_LINE_BYTES / 4;

/** The replies of `writeBackScript`. */
export type WriteOutcome = 'done' | 'changed' | 'over quota';

function repeat(count: number, separator: string, make: (i: number) => string): string {
  return Array.from({ length: count }, (_, i) => make(i + 1)).join(separator);
}

/**
 * Runs `body` only if the string has the stamp ARGV[1] at the offset ARGV[2], and otherwise replies nil.
 * Without this check a lost string would read as zeros, and a write would create it again.
 */
function guarded(body: string): string {
  return `
    local call, key = redis.call, KEYS[1]
    if call('GETRANGE', key, ARGV[2], ARGV[2] + ${STAMP_BYTES}) ~= ARGV[1] then return false end
    ${body}`;
}

const COUNTERS_AT = `ARGV[2] - ${COUNTER_BYTES}`;

/** Lua that defines `setBits` and `quota`. A string of layout 1 has no counters, and so no limit. */
function loadCounters(hasCounters: boolean): string {
  return `local setBits, quota = ${
    hasCounters ? `struct.unpack('<I4I4', call('GETRANGE', key, ${COUNTERS_AT}, ARGV[2] - 1))` : '0, math.huge'
  }`;
}

function saveSetBits(hasCounters: boolean): string {
  return hasCounters ? `call('SETRANGE', key, ${COUNTERS_AT}, struct.pack('<I4', setBits))` : '';
}

/**
 * Lua that loops over the keys in ARGV[3], as ./probes encodes them, and runs `visitLine` for each cache line.
 * That sets `answer` to '0' or '1'. A Redis call costs far more than arithmetic, so a cache line is fetched whole.
 */
function forEachKey(shape: Shape, maskFormat: string, startKey: string, visitLine: string): string {
  const { visitsPerKey, probesPerVisit } = shape;
  const probes = repeat(probesPerVisit, ', ', (i) => `index${i}, mask${i}`);
  return `
    local decode, encode, byte = struct.unpack, struct.pack, string.byte
    local lines, at, answers, count = ARGV[3], 1, {}, 0
    while at < #lines do
      ${startKey}
      for _ = 1, ${visitsPerKey} do
        local first, last, ${probes}, after = decode('<ss${`B${maskFormat}`.repeat(probesPerVisit)}', lines, at)
        at = after
        ${visitLine}
      end
      count = count + 1
      answers[count] = answer
    end`;
}

/** Replies '1' for each key that is present and '0' for each other. It probes bytes, and stops at a clear bit. */
export function testScript(shape: Shape): string {
  const isSet = (i: number): string => `byte(line, index${i}) % (2 * mask${i}) >= mask${i}`;
  const visitLine = `
    if answer == '1' then
      local line = call('GETRANGE', key, first, last)
      if not (${repeat(shape.probesPerVisit, ' and ', isSet)}) then answer = '0' end
    end`;
  return guarded(`
    ${forEachKey(shape, 'B', `local answer = '1'`, visitLine)}
    return table.concat(answers)`);
}

/**
 * Replies '1' for each key that was new and '0' for each other. Once the string has used up its quota it stops before
 * the next new key, so the reply is short. It probes 32-bit words, since it has to unpack and repack a whole cache line.
 */
export function addScript(shape: Shape, hasCounters: boolean): string {
  const words = repeat(LINE_WORDS, ', ', (i) => `words[${i}]`);
  const lineFormat = `'<${'I4'.repeat(LINE_WORDS)}'`;
  const set = (i: number): string => `
    if words[index${i}] % (2 * mask${i}) < mask${i} then
      words[index${i}], gained = words[index${i}] + mask${i}, gained + 1
    end`;
  const visitLine = `
    local gained = 0
    ${words} = decode(${lineFormat}, call('GETRANGE', key, first, last))
    ${repeat(shape.probesPerVisit, '', set)}
    if gained > 0 then
      if answer == '0' and setBits >= quota then return finish(answers, setBits) end
      answer, setBits = '1', setBits + gained
      call('SETRANGE', key, first, encode(${lineFormat}, ${words}))
    end`;
  return guarded(`
    ${loadCounters(hasCounters)}
    local words, setBitsAtStart = {}, setBits
    local function finish(answers, setBits)
      if setBits > setBitsAtStart then ${saveSetBits(hasCounters)} end
      return table.concat(answers)
    end
    ${forEachKey(shape, 'I4', `local answer = '0'`, visitLine)}
    return finish(answers, setBits)`);
}

/**
 * Overwrites the bytes from ARGV[3] to ARGV[4] with ARGV[5], unless they changed since the client read them. ARGV[6] is
 * how many bits were set then, and ARGV[7] how many the client added. Bits are never cleared, so an equal count means
 * that nothing has changed.
 */
export function writeBackScript(hasCounters: boolean): string {
  return guarded(`
    if call('BITCOUNT', key, ARGV[3], ARGV[4]) ~= tonumber(ARGV[6]) then return 'changed' end
    ${loadCounters(hasCounters)}
    setBits = setBits + ARGV[7]
    if setBits > quota then return 'over quota' end
    call('SETRANGE', key, ARGV[3], ARGV[5])
    ${saveSetBits(hasCounters)}
    return 'done'`);
}

/** Defines `ending`, the bytes where a stamp would be. A key of another type has none, and is destroyed like a damaged string. */
function withEnding(body: string): string {
  return `
    local ending = redis.pcall('GETRANGE', KEYS[1], -${STAMP_BYTES}, -1)
    if type(ending) ~= 'string' then ending = '' end
    ${body}`;
}

/** Replaces the value ARGV[1] by ARGV[2], with '' for no value, and replies with the value that results. */
function swapScript(set: string): string {
  return `
    local key, value = KEYS[1], ARGV[2]
    local found = redis.call('GET', key) or ''
    if found ~= ARGV[1] then return found end
    if value == '' then redis.call('DEL', key) else ${set} end
    return value`;
}

const COUNT_BITS = `call('BITCOUNT', key, 0, ARGV[3])`;

export const SCRIPTS = {
  get: `return redis.call('GET', KEYS[1]) or ''`,

  swap: swapScript(`redis.call('SET', key, value)`),

  // A server that is out of memory refuses SET, unless the script has already run a writing command. So this first runs
  // PERSIST, which counts as a write but changes nothing here. If an ACL denies PERSIST, it runs DEL. That is the last
  // resort: while a slot migrates, a node refuses every command on a key that it no longer has.
  swapToRemove: swapScript(`
    local refusal = redis.pcall('SET', key, value).err
    if refusal then
      if refusal:find('OOM') and redis.pcall('PERSIST', key) ~= 0 then redis.call('DEL', key) end
      redis.call('SET', key, value)
    end`),

  allocate: `
    if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('SETRANGE', KEYS[1], ARGV[2], ARGV[1]) end
    ${guarded(`return ''`)}`,

  check: guarded(`return ''`),

  read: guarded(`return call('GETRANGE', key, ARGV[3], ARGV[4])`),

  write: guarded(`
    call('SETRANGE', key, ARGV[3], ARGV[4])
    return ''`),

  fill: writeBackScript(false),

  /** Counts the set bits of the bytes up to ARGV[3]. */
  countBits: guarded(`return struct.pack('<I4', ${COUNT_BITS})`),

  /** The same, and stores the count in the string's counter. */
  recount: guarded(`
    local setBits = ${COUNT_BITS}
    ${saveSetBits(true)}
    return ''`),

  ending: withEnding(`return ending`),

  remove: withEnding(`
    if ending == ARGV[1] then redis.call('UNLINK', KEYS[1]) end
    return ''`),
};
