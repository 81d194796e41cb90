// Implements ScreenKernel (src/kernel/screen.ts).
import { DATA, HASHES, LINE_BYTES, PAGE_BYTES, STARTS, STATE, TEXT } from '../../src/kernel/abi/memory-map';
import { lineOf, linesInPage, nextProbe, pageOf } from '../layout';

@inline
function firstLine(lines: u64, low: u32, high: u32): usize {
  const page = pageOf(high, lines);
  return page * PAGE_BYTES + lineOf(low, linesInPage(page, lines)) * LINE_BYTES;
}

@inline
function bitOf(line: usize, probe: u32): u32 {
  return load<u32>(line + ((probe >> 28) << 2), DATA) >> (probe >> 23);
}

@inline
function passes(line: usize, probe: u32): u32 {
  let passed = 1 & bitOf(line, (probe = nextProbe(probe)));
  passed &= bitOf(line, (probe = nextProbe(probe)));
  passed &= bitOf(line, (probe = nextProbe(probe)));
  return passed & bitOf(line, nextProbe(probe));
}

export function screenKey(lines: u32, low: u32, high: u32): u32 {
  return passes(firstLine(lines, low, high), low);
}

export function screenRun(lines: u32, count: u32): u32 {
  const end = count << 3;
  for (let at: usize = 0; at < end; at += 8) {
    const hash = load<u64>(at, HASHES);
    store<u64>(at, (hash << 32) | firstLine(lines, <u32>hash, <u32>(hash >> 32)), TEXT);
  }
  // The loads of a loop this tight all wait for memory at the same time.
  let sink: u32 = 0;
  for (let at: usize = 0; at < end; at += 8) sink ^= load<u32>(load<u32>(at, TEXT), DATA);
  store<u32>(STATE, sink);
  let kept: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    const visit = load<u64>(key << 3, TEXT);
    store<u32>(kept << 2, key, STARTS);
    kept += passes(<usize>visit, <u32>(visit >> 32));
  }
  return kept;
}
