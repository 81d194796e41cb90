// The timed loops of `npm run bench:chromium`. Each call has a page to itself.
import { BloomFilter, optimalBits, optimalHashes } from 'bitloom';
import { BloomFilter as Peer } from 'bloomfilter';
import { makeKeys } from '../../../bench/keys';

const CAPACITY = 1_000_000;
const ERROR_RATE = 0.01;
const KEY_COUNT = 250_000;
const WARM_UPS = 2;
const ROUNDS = 5;

function createPeer() {
  const bits = optimalBits(CAPACITY, ERROR_RATE);
  const peer = new Peer(bits, Math.round(optimalHashes(bits, CAPACITY)));
  return { add: (key) => peer.add(key), has: (key) => peer.test(key) };
}

function addEach(filter, keys) {
  for (let i = 0; i < keys.length; i++) filter.add(keys[i]);
}

function hasEach(filter, keys) {
  let found = 0;
  for (let i = 0; i < keys.length; i++) if (filter.has(keys[i])) found++;
  if (found !== keys.length) throw new Error('the filter forgot a key');
}

/** The peer has no batch methods, so it loops. */
const METHODS = {
  add: addEach,
  has: hasEach,
  addMany: (filter, keys) => (filter.addMany ? filter.addMany(keys) : addEach(filter, keys)),
  hasMany: (filter, keys) => (filter.hasMany ? filter.hasMany(keys) : hasEach(filter, keys)),
};

/** Returns the median time for a key, in nanoseconds. */
globalThis.measure = ({ method, kind, contender }) => {
  const create = () =>
    contender === 'peer'
      ? createPeer()
      : new BloomFilter({ capacity: CAPACITY, errorRate: ERROR_RATE, backend: contender });
  const keys = makeKeys(kind, KEY_COUNT);
  const filled = create();
  addEach(filled, keys);
  const times = Array.from({ length: WARM_UPS + ROUNDS }, () => {
    const filter = method.startsWith('add') ? create() : filled;
    const start = performance.now();
    METHODS[method](filter, keys);
    return ((performance.now() - start) * 1e6) / KEY_COUNT;
  });
  return times.slice(WARM_UPS).sort((a, b) => a - b)[ROUNDS >> 1];
};
