// Implements TallyKernel (src/kernel/tally.ts).
import * as abi from '../../src/kernel/abi/tally';

const TAB: u8 = 0x09;
const LF: u8 = 0x0a;
const CR: u8 = 0x0d;

@inline
function copy16(to: u32, from: u32): void {
  if (ASC_FEATURE_SIMD) {
    v128.store(to, v128.load(from));
  } else {
    store<u64>(to, load<u64>(from, 8), 8);
    store<u64>(to, load<u64>(from));
  }
}

/** The last step overlaps the one before it, so that no byte past the end is written. */
function copy(to: u32, from: u32, length: u32): void {
  if (length >= 32) {
    const last = length - 32;
    for (let i: u32 = 0; i < last; i += 32) {
      copy16(to + i, from + i);
      copy16(to + i + 16, from + i + 16);
    }
    copy16(to + last, from + last);
    copy16(to + last + 16, from + last + 16);
  } else if (length >= 8) {
    for (let i: u32 = 0; i < length - 8; i += 8) store<u64>(to + i, load<u64>(from + i));
    store<u64>(to + length - 8, load<u64>(from + length - 8));
  } else {
    for (let i: u32 = 0; i < length; i++) store<u8>(to + i, load<u8>(from + i));
  }
}

/** It reads up to seven bytes past the ends. */
@inline
function equal(a: u32, b: u32, length: u32): bool {
  let difference: u64 = 0;
  for (; length > 8; length -= 8, a += 8, b += 8) difference |= load<u64>(a) ^ load<u64>(b);
  return (difference | ((load<u64>(a) ^ load<u64>(b)) << (64 - 8 * length))) == 0;
}

@inline
function positionField(format: i32): u32 {
  return abi.ENTRY_HEADER_BYTES + (format & abi.WITH_COUNT ? 8 : 0);
}

@inline
function recordFields(format: i32): u32 {
  return positionField(format) + (format & abi.WITH_POSITION ? 8 : 0);
}

@inline
function headerBytes(format: i32): u32 {
  return recordFields(format) + (format & abi.WITH_RECORD ? 12 : 0);
}

@inline
function bodyLength(item: u32, format: i32): u32 {
  if (!(format & (abi.WITH_RECORD | abi.ONLY_RECORD))) return load<u32>(item, abi.ITEM_KEY_LENGTH);
  const recordLength = load<u32>(item, abi.ITEM_RECORD_LENGTH);
  if (format & abi.ONLY_RECORD) return recordLength;
  const keyEnd = load<u32>(item, abi.ITEM_KEY) + load<u32>(item, abi.ITEM_KEY_LENGTH);
  return max(recordLength, keyEnd - load<u32>(item, abi.ITEM_RECORD));
}

@inline
function writeEntry(entry: u32, item: u32, format: i32, header: u32, length: u32): void {
  let body = load<u32>(item, abi.ITEM_KEY);
  store<u32>(entry, length, 4);
  store<u32>(entry, load<u32>(item, abi.ITEM_HASH));
  if (format & abi.WITH_COUNT) store<u64>(entry, load<u64>(item, abi.ITEM_COUNT), abi.ENTRY_HEADER_BYTES);
  if (format & abi.WITH_POSITION) store<u64>(entry + positionField(format), load<u64>(item, abi.ITEM_POSITION));
  if (format & (abi.WITH_RECORD | abi.ONLY_RECORD)) {
    const record = load<u32>(item, abi.ITEM_RECORD);
    if (format & abi.WITH_RECORD) {
      store<u32>(entry + header - 12, load<u32>(item, abi.ITEM_RECORD_LENGTH), 8);
      store<u32>(entry + header - 12, load<u32>(item, abi.ITEM_KEY_LENGTH), 4);
      store<u32>(entry + header - 12, body - record);
    }
    body = record;
  }
  copy(entry + header, body, length);
}

@inline
function append(list: u32, item: u32): void {
  const length = load<u32>(list) + 1;
  store<u32>(list, length);
  store<u32>(list + 4 * length, item);
}

export function gather(
  text: u32,
  hashes: u32,
  keyStarts: u32,
  keyEnds: u32,
  recordStarts: u32,
  recordEnds: u32,
  next: u32,
  end: u32,
  thread: u32,
  threads: u32,
  first: f64,
  sharesPositions: bool
): u32 {
  let item = <u32>abi.ITEMS;
  for (; next < end && item < <u32>abi.TALLY_AREAS_END; next++) {
    store<u32>(item, next, abi.ITEM_SOURCE);
    // A branch would be mispredicted for every other key.
    item += select<u32>(abi.ITEM_BYTES, 0, (<u32>load<u16>(hashes + 8 * next, 6) * threads) >> 16 == thread);
  }
  store<u32>(abi.ALL, (item - abi.ITEMS) / abi.ITEM_BYTES);
  for (let each = <u32>abi.ITEMS; each < item; each += abi.ITEM_BYTES) {
    let key = load<u32>(each, abi.ITEM_SOURCE);
    const keyStart = load<u32>(keyStarts + 4 * key);
    const recordStart = load<u32>(recordStarts + 4 * key);
    store<u32>(each, load<u32>(recordEnds + 4 * key) - recordStart, abi.ITEM_RECORD_LENGTH);
    store<u32>(each, text + recordStart, abi.ITEM_RECORD);
    store<u32>(each, load<u32>(keyEnds + 4 * key) - keyStart, abi.ITEM_KEY_LENGTH);
    store<u32>(each, text + keyStart, abi.ITEM_KEY);
    store<u64>(each, load<u64>(hashes + 8 * key), abi.ITEM_HASH);
    if (sharesPositions) while (key > 0 && load<u32>(recordStarts + 4 * key - 4) == recordStart) key--;
    store<f64>(each, first == abi.REFERENCE ? first : first + <f64>key, abi.ITEM_POSITION);
  }
  return next;
}

export function parse(entry: u32, end: u32, format: i32, minCount: f64): u32 {
  const header = headerBytes(format);
  let item = <u32>abi.ITEMS;
  for (let length: u32; entry < end && item < <u32>abi.TALLY_AREAS_END; entry += header + length) {
    const body = entry + header;
    length = load<u32>(entry, 4);
    if (format & abi.WITH_COUNT) {
      const count = load<f64>(entry, abi.ENTRY_HEADER_BYTES);
      if (count < minCount) continue;
      store<f64>(item, count, abi.ITEM_COUNT);
    }
    store<u64>(item, format & abi.WITH_POSITION ? load<u64>(entry + positionField(format)) : 0, abi.ITEM_POSITION);
    store<u32>(item, entry, abi.ITEM_SOURCE);
    store<u32>(item, body, abi.ITEM_RECORD);
    if (format & abi.WITH_RECORD) {
      store<u32>(item, load<u32>(body - 4), abi.ITEM_RECORD_LENGTH);
      store<u32>(item, load<u32>(body - 8), abi.ITEM_KEY_LENGTH);
      store<u32>(item, body + load<u32>(body - 12), abi.ITEM_KEY);
    } else {
      store<u32>(item, length, abi.ITEM_RECORD_LENGTH);
      store<u32>(item, length, abi.ITEM_KEY_LENGTH);
      store<u32>(item, body, abi.ITEM_KEY);
    }
    store<u32>(item, load<u32>(entry), abi.ITEM_HASH);
    item += abi.ITEM_BYTES;
  }
  store<u32>(abi.ALL, (item - abi.ITEMS) / abi.ITEM_BYTES);
  return entry;
}

export function screen(): void {
  const end: u32 = abi.ITEMS + load<u32>(abi.ALL) * abi.ITEM_BYTES;
  const summary = load<u32>(abi.TABLE_SUMMARY);
  const summaryMask = load<u32>(abi.TABLE_SUMMARY_MASK);
  let candidates: u32 = 0;
  let refused: u32 = 0;
  for (let item = <u32>abi.ITEMS; item < end; item += abi.ITEM_BYTES) {
    const bit = load<u32>(item, abi.ITEM_HASH) & summaryMask;
    const isCandidate: u32 = summary ? (<u32>load<u8>(summary + (bit >> 3)) >> (bit & 7)) & 1 : 1;
    store<u32>(4 * refused, item, abi.REFUSED + 4);
    store<u32>(4 * candidates, item, abi.CANDIDATES + 4);
    candidates += isCandidate;
    refused += isCandidate ^ 1;
  }
  const index = load<u32>(abi.TABLE_INDEX);
  const slotMask = load<u32>(abi.TABLE_SLOT_MASK);
  let sink: u32 = 0;
  // In a loop this tight, the cache misses overlap.
  for (let n: u32 = 0; n < candidates; n++) {
    sink ^= load<u32>(index + abi.SLOT_BYTES * (load<u32>(load<u32>(4 * n, abi.CANDIDATES + 4), abi.ITEM_HASH) & slotMask));
  }
  store<u32>(abi.PREFETCHED, sink);
  store<u32>(abi.CANDIDATES, candidates);
  store<u32>(abi.REFUSED, refused);
  store<u32>(abi.SELECTED, 0);
  store<u32>(abi.REPEATS, 0);
}

@inline
function hasKey(entry: u32, item: u32, format: i32, header: u32): bool {
  const body = entry + header;
  const length = load<u32>(item, abi.ITEM_KEY_LENGTH);
  if (length != load<u32>(format & abi.WITH_RECORD ? body - 8 : entry + 4)) return false;
  return equal(load<u32>(item, abi.ITEM_KEY), format & abi.WITH_RECORD ? body + load<u32>(body - 12) : body, length);
}

export function count(next: u32, format: i32, selection: i32): u32 {
  const header = headerBytes(format);
  const index = load<u32>(abi.TABLE_INDEX);
  const slotMask = load<u32>(abi.TABLE_SLOT_MASK);
  for (const end = load<u32>(abi.CANDIDATES); next < end; next++) {
    const item = load<u32>(4 * next, abi.CANDIDATES + 4);
    const isReference = load<f64>(item, abi.ITEM_POSITION) == abi.REFERENCE;
    const hash = load<u32>(item, abi.ITEM_HASH);
    let slot: u32;
    let entry: u32;
    for (let probe = hash; ; probe++) {
      slot = index + abi.SLOT_BYTES * (probe & slotMask);
      entry = load<u32>(slot, 4);
      if (!entry || (load<u32>(slot) == hash && hasKey(entry, item, format, header))) break;
    }
    if (entry) {
      if (isReference) continue;
      const times = load<f64>(entry, abi.ENTRY_HEADER_BYTES) + 1;
      store<f64>(entry, times, abi.ENTRY_HEADER_BYTES);
      if (times == 2) store<u32>(abi.REPEATS, load<u32>(abi.REPEATS) + 1);
      if (times == 1) append(abi.SELECTED, item);
    } else if (load<u32>(abi.TABLE_SUMMARY)) {
      append(abi.REFUSED, item);
    } else if (isReference || selection != abi.SELECT_SHARED) {
      const length = bodyLength(item, format);
      const size = load<u32>(abi.TABLE_SIZE);
      entry = load<u32>(abi.TABLE_END);
      if (entry + header + length > load<u32>(abi.TABLE_LIMIT) || size >= load<u32>(abi.TABLE_MAX_SIZE)) {
        store<u32>(abi.WANTED_BYTES, header + length);
        break;
      }
      // A key that is only there to be matched starts at count 0, so that its first match makes it 1.
      store<f64>(item, selection == abi.SELECT_SHARED ? 0 : 1, abi.ITEM_COUNT);
      writeEntry(entry, item, format, header, length);
      store<u32>(slot, entry, 4);
      store<u32>(slot, hash);
      store<u32>(abi.TABLE_END, entry + header + length);
      store<u32>(abi.TABLE_SIZE, size + 1);
      if (selection == abi.SELECT_NEW && !isReference) append(abi.SELECTED, item);
    }
  }
  return next;
}

export function deal(
  list: u32,
  next: u32,
  room: u32,
  format: i32,
  piles: u32,
  lengths: u32,
  blocks: u32,
  blockBytes: u32,
  first: f64,
  width: f64
): u32 {
  const header = headerBytes(format);
  for (const end = load<u32>(list); next < end; next++, room = 0) {
    const item = load<u32>(list + 4 * next, 4);
    const length = bodyLength(item, format);
    if (!room) {
      const pile =
        width > 0
          ? <u32>(<i32>((load<f64>(item, abi.ITEM_POSITION) - first) / width))
          : (<u32>load<u16>(item, abi.ITEM_HASH_HIGH) * piles) >> 16;
      const filled = load<u32>(lengths + 4 * pile);
      if (filled + header + length > blockBytes) {
        store<u32>(abi.WANTED_BYTES, header + length);
        store<u32>(abi.WANTED_PILE, pile);
        break;
      }
      store<u32>(lengths + 4 * pile, filled + header + length);
      room = blocks + pile * blockBytes + filled;
    }
    writeEntry(room, item, format, header, length);
  }
  return next;
}

export function arrange(entry: u32, end: u32, format: i32, order: u32, first: f64): void {
  for (; entry < end; entry += headerBytes(format) + load<u32>(entry, 4)) {
    store<u32>(order + 4 * <i32>(load<f64>(entry + positionField(format)) - first), entry);
  }
}

@inline
function writeCount(at: u32, count: u64): u32 {
  for (let rest = count; rest > 0; rest /= 10) at++;
  for (let digit = at - 1; count > 0; count /= 10, digit--) store<u8>(digit, <u8>(0x30 + (count % 10)));
  store<u8>(at, TAB);
  return at + 1;
}

export function emit(order: u32, orderEnd: u32, format: i32, at: u32, end: u32): u32 {
  const header = headerBytes(format);
  for (; order < orderEnd; order += 4) {
    const entry = load<u32>(order);
    if (!entry) continue;
    const length = load<u32>(entry, 4);
    if (at + length + abi.MAX_AFFIX_BYTES > end) break;
    if (format & abi.WITH_COUNT) at = writeCount(at, <i64>load<f64>(entry, abi.ENTRY_HEADER_BYTES));
    copy(at, entry + header, length);
    at += length;
    if (load<u8>(entry + header + length - 1) == CR) store<u8>(at++, CR);
    store<u8>(at++, LF);
  }
  store<u32>(abi.OUTPUT_END, at);
  return order;
}
