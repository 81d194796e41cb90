import { BloomFilter } from 'bitloom';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { Writable } from 'stream';
import { afterEach, beforeEach, expect } from 'vitest';
import { range } from '../support';

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** Gives each test of the file an empty folder. */
export function useFolder() {
  let folder;
  beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'bitloom-test-'))));
  afterEach(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name = '') => join(folder, name);
  const file = (name, content) => {
    writeFileSync(path(name), content);
    return path(name);
  };
  return { path, file };
}

export const urls = (count, first = 0) => range(count, (i) => `https://example.com/${first + i}/${'x'.repeat(i % 40)}`);

export const textOf = (lines) => lines.map((line) => `${line}\n`).join('');

export const linesOf = (text) => text.split('\n').slice(0, -1);

export function filterOf(keys, options = {}) {
  const filter = new BloomFilter('bits' in options ? options : { capacity: keys.length, errorRate: 1e-4, ...options });
  filter.addMany(keys);
  return filter;
}

/** What an output holds before a job that is to replace it. */
export const EARLIER = filterOf(['earlier']);

export function expectFileOf(path, filter) {
  expect(readFileSync(path).equals(filter.toBytes()), `${path} holds the filter`).toBe(true);
}

/** Refills one buffer for every piece, as some sources do. */
export async function* inPieces(bytes, size) {
  const buffer = new Uint8Array(size);
  for (let at = 0; at < bytes.length; at += size) {
    const piece = bytes.subarray(at, at + size);
    buffer.set(piece);
    yield buffer.subarray(0, piece.length);
    // Jobs join small pieces that come without a pause, which would hide where they end.
    await new Promise((go) => setImmediate(go));
  }
}

/** What a job returns, and what it writes, a character for each byte. */
export async function collect(job) {
  const chunks = [];
  const result = await job(new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) }));
  return { ...result, text: Buffer.concat(chunks).toString('latin1') };
}

/** A saved filter with one page zeroed, checksum and all. Unverified, its keys would all be absent. */
export function withPageZeroed(saved, page) {
  return saved.slice().fill(0, 76 + page * 4096, 76 + (page + 1) * 4096);
}
