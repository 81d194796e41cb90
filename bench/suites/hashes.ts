import * as wasm from 'bitloom';
import { randomBytes } from 'crypto';
import xxhashWasm from 'xxhash-wasm';
import type { Case, Work } from '../case';
import { KeyKind, makeKeys } from '../keys';

const PEER = 'xxhash-wasm';
const KEYS = 100_000;

type Library = typeof wasm;
type Peer = Awaited<ReturnType<typeof xxhashWasm>>;

function hashCase(
  name: string,
  operations: number,
  ours: (library: Library) => Work,
  theirs: (peer: Peer) => Work,
  ratio: number
): Case {
  const contenders = {
    wasm: () => ours(wasm),
    js: async () => ours(await import('bitloom/js')),
    [PEER]: async () => theirs(await xxhashWasm()),
  };
  return { name, operations, contenders, targets: [{ ours: 'wasm', peer: PEER, ratio }] };
}

function eachKey(kind: KeyKind, hash: (key: string) => unknown): Work {
  const keys = makeKeys(kind, KEYS);
  return () => {
    let last: unknown;
    for (let i = 0; i < keys.length; i++) last = hash(keys[i]);
    return last;
  };
}

function once<Input>(input: Input, hash: (input: Input) => unknown): Work {
  return () => hash(input);
}

interface Stream {
  update(piece: Uint8Array): unknown;
  digest(): unknown;
}

const PIECES = 256;

function inPieces(pieceBytes: number, create: () => Stream): Work {
  const pieces = Array.from({ length: PIECES }, () => randomBytes(pieceBytes));
  return () => {
    const hash = create();
    for (const piece of pieces) hash.update(piece);
    return hash.digest();
  };
}

const short = '10-byte strings';
const urls = '60-byte URLs';

// prettier-ignore
export const cases: Case[] = [
  hashCase(`xxhash32, ${short}`, KEYS, (our) => eachKey(short, our.xxhash32), (peer) => eachKey(short, peer.h32), 3),
  hashCase(`xxhash32, ${urls}`, KEYS, (our) => eachKey(urls, our.xxhash32), (peer) => eachKey(urls, peer.h32), 2),
  hashCase(`xxhash64, ${short}`, KEYS, (our) => eachKey(short, our.xxhash64), (peer) => eachKey(short, peer.h64), 2),
  hashCase(`xxhash32Many, ${urls}`, KEYS, (our) => once(makeKeys(urls, KEYS), our.xxhash32Many), (peer) => eachKey(urls, peer.h32), 2),
  hashCase('xxhash64, 1 MB', 1, (our) => once(randomBytes(2 ** 20), our.xxhash64), (peer) => once(randomBytes(2 ** 20), peer.h64Raw), 1),
  hashCase('createXxhash64, 64 KiB pieces', PIECES, (our) => inPieces(65536, our.createXxhash64), (peer) => inPieces(65536, peer.create64), 1.2),
  hashCase('createXxhash64, 100-byte pieces', PIECES, (our) => inPieces(100, our.createXxhash64), (peer) => inPieces(100, peer.create64), 1),
];
