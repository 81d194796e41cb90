// The JS form of assembly/modules/tally.ts.
import * as abi from '../abi/tally';
import type { TallyKernel } from '../tally';
import { CR, LF } from './lines';

const positionField = (format: number): number => abi.ENTRY_HEADER_BYTES + (format & abi.WITH_COUNT ? 8 : 0);

function headerBytes(format: number): number {
  return positionField(format) + (format & abi.WITH_POSITION ? 8 : 0) + (format & abi.WITH_RECORD ? 12 : 0);
}

export function tallyInJs(buffer: ArrayBuffer): TallyKernel {
  const bytes = new Uint8Array(buffer);
  const view = new DataView(buffer);
  const get = (at: number): number => view.getInt32(at, true);
  const set = (at: number, value: number): void => view.setInt32(at, value, true);
  const getDouble = (at: number): number => view.getFloat64(at, true);
  const setDouble = (at: number, value: number): void => view.setFloat64(at, value, true);

  function append(list: number, item: number): void {
    set(list, get(list) + 1);
    set(list + 4 * get(list), item);
  }

  function describe(item: number, key: number, keyLength: number, record: number, recordLength: number): void {
    set(item + abi.ITEM_KEY, key);
    set(item + abi.ITEM_KEY_LENGTH, keyLength);
    set(item + abi.ITEM_RECORD, record);
    set(item + abi.ITEM_RECORD_LENGTH, recordLength);
  }

  function bodyLength(item: number, format: number): number {
    const keyLength = get(item + abi.ITEM_KEY_LENGTH);
    const recordLength = get(item + abi.ITEM_RECORD_LENGTH);
    if (format & abi.ONLY_RECORD) return recordLength;
    if (!(format & abi.WITH_RECORD)) return keyLength;
    return Math.max(recordLength, get(item + abi.ITEM_KEY) + keyLength - get(item + abi.ITEM_RECORD));
  }

  function writeEntry(entry: number, item: number, format: number, length: number): void {
    const body = entry + headerBytes(format);
    const from = get(item + (format & (abi.WITH_RECORD | abi.ONLY_RECORD) ? abi.ITEM_RECORD : abi.ITEM_KEY));
    set(entry, get(item + abi.ITEM_HASH));
    set(entry + 4, length);
    if (format & abi.WITH_COUNT) setDouble(entry + abi.ENTRY_HEADER_BYTES, getDouble(item + abi.ITEM_COUNT));
    if (format & abi.WITH_POSITION) setDouble(entry + positionField(format), getDouble(item + abi.ITEM_POSITION));
    if (format & abi.WITH_RECORD) {
      set(body - 12, get(item + abi.ITEM_KEY) - from);
      set(body - 8, get(item + abi.ITEM_KEY_LENGTH));
      set(body - 4, get(item + abi.ITEM_RECORD_LENGTH));
    }
    bytes.copyWithin(body, from, from + length);
  }

  function hasKey(entry: number, item: number, format: number): boolean {
    const body = entry + headerBytes(format);
    const length = get(item + abi.ITEM_KEY_LENGTH);
    if (length !== get(format & abi.WITH_RECORD ? body - 8 : entry + 4)) return false;
    const stored = format & abi.WITH_RECORD ? body + get(body - 12) : body;
    const key = get(item + abi.ITEM_KEY);
    for (let i = 0; i < length; i++) if (bytes[stored + i] !== bytes[key + i]) return false;
    return true;
  }

  /** The slot that has the item's key, or else the empty one where it belongs. */
  function findSlot(item: number, format: number): number {
    const hash = get(item + abi.ITEM_HASH);
    for (let probe = hash; ; probe++) {
      const slot = get(abi.TABLE_INDEX) + abi.SLOT_BYTES * (probe & get(abi.TABLE_SLOT_MASK));
      const entry = get(slot + 4);
      if (entry === 0 || (get(slot) === hash && hasKey(entry, item, format))) return slot;
    }
  }

  /** Returns false if the table has no room. */
  function insert(slot: number, item: number, format: number): boolean {
    const entry = get(abi.TABLE_END);
    const length = bodyLength(item, format);
    const end = entry + headerBytes(format) + length;
    set(abi.WANTED_BYTES, end - entry);
    if (end > get(abi.TABLE_LIMIT) || get(abi.TABLE_SIZE) >= get(abi.TABLE_MAX_SIZE)) return false;
    writeEntry(entry, item, format, length);
    set(slot, get(item + abi.ITEM_HASH));
    set(slot + 4, entry);
    set(abi.TABLE_END, end);
    set(abi.TABLE_SIZE, get(abi.TABLE_SIZE) + 1);
    return true;
  }

  return {
    gather(
      text,
      hashes,
      keyStarts,
      keyEnds,
      recordStarts,
      recordEnds,
      next,
      end,
      thread,
      threads,
      first,
      sharesPositions
    ) {
      let items = 0;
      for (; next < end && items < abi.MAX_ITEMS; next++) {
        const high = get(hashes + 8 * next + 4);
        if (((high >>> 16) * threads) >>> 16 !== thread) continue;
        const item = abi.ITEMS + abi.ITEM_BYTES * items++;
        const key = get(keyStarts + 4 * next);
        const record = get(recordStarts + 4 * next);
        describe(item, text + key, get(keyEnds + 4 * next) - key, text + record, get(recordEnds + 4 * next) - record);
        set(item + abi.ITEM_HASH, get(hashes + 8 * next));
        set(item + abi.ITEM_HASH_HIGH, high);
        set(item + abi.ITEM_SOURCE, next);
        let index = next;
        while (sharesPositions && index > 0 && get(recordStarts + 4 * index - 4) === record) index--;
        setDouble(item + abi.ITEM_POSITION, first === abi.REFERENCE ? first : first + index);
      }
      set(abi.ALL, items);
      return next;
    },

    parse(entry, end, format, minCount) {
      const header = headerBytes(format);
      let items = 0;
      for (; entry < end && items < abi.MAX_ITEMS; entry += header + get(entry + 4)) {
        const count = format & abi.WITH_COUNT ? getDouble(entry + abi.ENTRY_HEADER_BYTES) : minCount;
        if (count < minCount) continue;
        const item = abi.ITEMS + abi.ITEM_BYTES * items++;
        const body = entry + header;
        if (format & abi.WITH_RECORD) describe(item, body + get(body - 12), get(body - 8), body, get(body - 4));
        else describe(item, body, get(entry + 4), body, get(entry + 4));
        set(item + abi.ITEM_HASH, get(entry));
        set(item + abi.ITEM_SOURCE, entry);
        setDouble(item + abi.ITEM_COUNT, count);
        setDouble(item + abi.ITEM_POSITION, format & abi.WITH_POSITION ? getDouble(entry + positionField(format)) : 0);
      }
      set(abi.ALL, items);
      return entry;
    },

    screen() {
      const summary = get(abi.TABLE_SUMMARY);
      for (const field of [abi.CANDIDATES, abi.REFUSED, abi.SELECTED, abi.REPEATS]) set(field, 0);
      for (let n = 0; n < get(abi.ALL); n++) {
        const item = abi.ITEMS + abi.ITEM_BYTES * n;
        const bit = get(item + abi.ITEM_HASH) & get(abi.TABLE_SUMMARY_MASK);
        append(summary === 0 || (bytes[summary + (bit >> 3)] >> (bit & 7)) & 1 ? abi.CANDIDATES : abi.REFUSED, item);
      }
    },

    count(next, format, selection) {
      for (; next < get(abi.CANDIDATES); next++) {
        const item = get(abi.CANDIDATES + 4 + 4 * next);
        const isReference = getDouble(item + abi.ITEM_POSITION) === abi.REFERENCE;
        const slot = findSlot(item, format);
        const entry = get(slot + 4);
        if (entry !== 0) {
          if (isReference) continue;
          const times = getDouble(entry + abi.ENTRY_HEADER_BYTES) + 1;
          setDouble(entry + abi.ENTRY_HEADER_BYTES, times);
          if (times === 2) set(abi.REPEATS, get(abi.REPEATS) + 1);
          if (times === 1) append(abi.SELECTED, item);
        } else if (get(abi.TABLE_SUMMARY) !== 0) {
          append(abi.REFUSED, item);
        } else if (isReference || selection !== abi.SELECT_SHARED) {
          setDouble(item + abi.ITEM_COUNT, selection === abi.SELECT_SHARED ? 0 : 1);
          if (!insert(slot, item, format)) break;
          if (selection === abi.SELECT_NEW && !isReference) append(abi.SELECTED, item);
        }
      }
      return next;
    },

    deal(list, next, room, format, piles, lengths, blocks, blockBytes, first, width) {
      for (; next < get(list); next++, room = 0) {
        const item = get(list + 4 + 4 * next);
        const length = bodyLength(item, format);
        if (room === 0) {
          const byHash = ((get(item + abi.ITEM_HASH_HIGH) & 0xffff) * piles) >>> 16;
          const pile = width > 0 ? Math.floor((getDouble(item + abi.ITEM_POSITION) - first) / width) : byHash;
          const filled = get(lengths + 4 * pile);
          const size = headerBytes(format) + length;
          set(abi.WANTED_BYTES, size);
          set(abi.WANTED_PILE, pile);
          if (filled + size > blockBytes) break;
          set(lengths + 4 * pile, filled + size);
          room = blocks + pile * blockBytes + filled;
        }
        writeEntry(room, item, format, length);
      }
      return next;
    },

    arrange(entry, end, format, order, first) {
      for (; entry < end; entry += headerBytes(format) + get(entry + 4)) {
        set(order + 4 * (getDouble(entry + positionField(format)) - first), entry);
      }
    },

    emit(order, orderEnd, format, at, end) {
      for (; order < orderEnd; order += 4) {
        const entry = get(order);
        if (entry === 0) continue;
        const body = entry + headerBytes(format);
        const length = get(entry + 4);
        if (at + length + abi.MAX_AFFIX_BYTES > end) break;
        const prefix = format & abi.WITH_COUNT ? `${getDouble(entry + abi.ENTRY_HEADER_BYTES)}\t` : '';
        for (let i = 0; i < prefix.length; i++) bytes[at++] = prefix.charCodeAt(i);
        bytes.copyWithin(at, body, body + length);
        at += length;
        if (bytes[at - 1] === CR) bytes[at++] = CR;
        bytes[at++] = LF;
      }
      set(abi.OUTPUT_END, at);
      return order;
    },
  };
}
