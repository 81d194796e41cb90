// The JS form of assembly/layout.ts.
import { CACHE_LINE_BITS, CACHE_LINES_PER_PAGE } from '../abi/memory-map';
import type { Geometry } from '../probing/layout';

export function mix(value: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  value = Math.imul(value ^ (value >>> 15), 0x735a2d97);
  return value ^ (value >>> 15);
}

export function pageOf(high: number, lines: number): number {
  // Multiplies in two halves, since the whole product can pass 2^53. Small filters use integers, which are faster.
  if (lines < 2 ** 16) return (Math.imul(high >>> 16, lines) + (Math.imul(high & 0xffff, lines) >>> 16)) >>> 22;
  return (((high >>> 16) * lines + Math.floor(((high & 0xffff) * lines) / 2 ** 16)) / 2 ** 22) | 0;
}

export function linesInPage(page: number, lines: number): number {
  const left = lines - page * CACHE_LINES_PER_PAGE;
  return left < CACHE_LINES_PER_PAGE ? left | 0 : CACHE_LINES_PER_PAGE;
}

export function nextLineState(state: number, high: number): number {
  return mix((state + high) | 0);
}

export function lineOf(state: number, pageLines: number): number {
  return Math.imul(state >>> 16, pageLines) >>> 16;
}

export function nextProbe(state: number): number {
  return Math.imul(state, 0x93d765dd);
}

export function spread(low: number, high: number, index: number, range: number): number {
  const coarse = mix((low + Math.imul(index, high | 1)) | 0);
  const fine = nextProbe(coarse ^ high) >>> 11;
  return Math.floor(((coarse >>> 0) * 2 ** 21 + fine) * (range / 2 ** 53));
}

/**
 * Lists a key's bits in a paged filter that no kernel can reach, such as one in Redis. Writes each bit's position
 * within its page to `places`, visit by visit, and returns the page.
 */
export function listBits(geometry: Geometry, state: number, high: number, places: Int32Array): number {
  const { bits, visitsPerKey, probesPerVisit } = geometry;
  const page = pageOf(high, bits / CACHE_LINE_BITS);
  const pageLines = linesInPage(page, bits / CACHE_LINE_BITS);
  for (let visit = 0, at = 0; visit < visitsPerKey; visit++, state = nextLineState(state, high)) {
    const first = lineOf(state, pageLines) * CACHE_LINE_BITS;
    for (let i = 0, probe = state; i < probesPerVisit; i++) places[at++] = first + ((probe = nextProbe(probe)) >>> 23);
  }
  return page;
}
