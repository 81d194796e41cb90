import { pageCountOfShape, Shape } from '../../filters/shape';
import { pageCountOf } from '../../format/pages';
import { CACHE_LINE_BITS, PAGE_BYTES } from '../../kernel/abi/memory-map';
import { listBits, pageOf, spread } from '../../kernel/js/layout';
import { Results } from '../../kernel/results';
import { pagesPerKeyOf } from './addition-log';

const PAGE_BITS = 8 * PAGE_BYTES;

function pageOfKey({ layout, bits }: Shape, low: number, high: number, index: number): number {
  return layout === 'paged'
    ? pageOf(high, bits / CACHE_LINE_BITS)
    : Math.floor(spread(low, high, index, bits) / PAGE_BITS);
}

/**
 * The hashes of keys that are not yet in a file's pages. They are indexed by page, so that their bits can be set in
 * each page as it is read. An *entry* is the number `key * pagesPerKey + i`, and stands for the key's page `i`. Each
 * page has a linked list of entries.
 */
export class AddedHashes {
  count = 0;
  readonly pagesPerKey: number;
  private readonly hashes: Results<Int32Array>;
  /** Links are an entry plus one, and 0 ends a chain. */
  private readonly nextLinks: Results<Int32Array>;
  private firstLinks: Int32Array | undefined;
  /** How many keys are in the lists. The others are linked only when a page is next read, which may never happen. */
  private chained = 0;
  private readonly places: Int32Array;

  /** It holds any number of keys, and up to `room` of them without allocating again. */
  constructor(private readonly shape: Shape, room = 0) {
    this.pagesPerKey = pagesPerKeyOf(shape);
    this.hashes = new Results(Int32Array, 2 * room);
    this.nextLinks = new Results(Int32Array, room * this.pagesPerKey);
    this.places = new Int32Array(shape.visitsPerKey * shape.probesPerVisit);
  }

  push(low: number, high: number): void {
    const at = 2 * this.count++;
    const hashes = this.hashes.reserve(at + 2);
    hashes[at] = low;
    hashes[at + 1] = high;
  }

  pushAll(hashes: Int32Array): void {
    this.hashes.put(hashes, hashes.length, 2 * this.count);
    this.count += hashes.length / 2;
  }

  /** A view on the hashes from number `first` on. */
  from(first: number): Int32Array {
    return this.hashes.reserve(0).subarray(2 * first, 2 * this.count);
  }

  dropFirst(count: number): void {
    this.hashes.reserve(0).copyWithin(0, 2 * count, 2 * this.count);
    this.count -= count;
    if (this.chained > 0) this.firstLinks?.fill(0);
    this.chained = 0;
  }

  /** Sets the keys' bits in `bytes`, which holds the pages from `firstPage` on. */
  setBits(firstPage: number, bytes: Uint8Array): void {
    if (this.count === 0) return;
    const firstLinks = this.chainAll();
    const nextLinks = this.nextLinks.reserve(0);
    for (let page = 0; page < pageCountOf(bytes.length); page++) {
      for (let link = firstLinks[firstPage + page]; link > 0; link = nextLinks[link - 1]) {
        this.setBitsOfEntry(link - 1, bytes, page * PAGE_BYTES);
      }
    }
  }

  private setBitsOfEntry(entry: number, bytes: Uint8Array, pageStart: number): void {
    const { shape, places, pagesPerKey } = this;
    const hashes = this.hashes.reserve(0);
    const key = (entry / pagesPerKey) | 0;
    const [low, high] = [hashes[2 * key], hashes[2 * key + 1]];
    const paged = shape.layout === 'paged';
    if (paged) listBits(shape, low, high, places);
    else places[0] = spread(low, high, entry % pagesPerKey, shape.bits) % PAGE_BITS;
    for (let i = paged ? places.length : 1; i-- > 0; ) bytes[pageStart + (places[i] >> 3)] |= 1 << (places[i] & 7);
  }

  private chainAll(): Int32Array {
    const { count, pagesPerKey, shape } = this;
    const hashes = this.hashes.reserve(0);
    const nextLinks = this.nextLinks.reserve(count * pagesPerKey);
    const firstLinks = (this.firstLinks ??= new Int32Array(pageCountOfShape(shape)));
    for (let key = this.chained, entry = key * pagesPerKey; key < count; key++) {
      for (let i = 0; i < pagesPerKey; i++) {
        const page = pageOfKey(shape, hashes[2 * key], hashes[2 * key + 1], i);
        nextLinks[entry] = firstLinks[page];
        firstLinks[page] = ++entry;
      }
    }
    this.chained = count;
    return firstLinks;
  }
}
