// Ways to damage saved data. Each takes the harness's source of randomness.
import { payloadOf } from '../filters/models';
import { range } from '../support';
import { loadReference } from '../support/reference';

const { envelope } = await loadReference();

const POWERS = [3, 6, 9, 10, 15, 25, 31, 32, 34, 37, 41, 53].flatMap((power) => [2 ** power, 2 ** power + 1]);
const ODD_NUMBERS = [0, 1, 2, 3, 7, 255, -1, 0.5, 0.99, 1e-12, 1e-300, 1e300, NaN, Infinity, ...POWERS];

function oddNumber({ pick }, old) {
  return pick([pick(ODD_NUMBERS), pick(ODD_NUMBERS), old + 1, old - 1, old * 2, old / 2, old + 512]);
}

/** One to three accidents: changed bytes, and runs that are lost, zeroed, repeated or added. */
export function damageBytes({ below, pick }, original) {
  let bytes = Buffer.from(original);
  for (let left = pick([1, 1, 2, 3]); left > 0 && bytes.length > 0; left--) {
    // Headers are where readers decide things.
    const at = below(Math.min(bytes.length, pick([8, 20, 64, Infinity, Infinity])));
    const end = Math.min(bytes.length, at + 1 + below(pick([4, 64, 5000])));
    const splice = (...middle) => (bytes = Buffer.concat([bytes.subarray(0, at), ...middle, bytes.subarray(end)]));
    pick([
      () => (bytes[at] ^= 1 << below(8)),
      () => (bytes[at] = pick([0, 1, 0x7f, 0x80, 0xff, below(256)])),
      () => bytes.fill(pick([0, 0xff]), at, end),
      () => splice(),
      () => splice(bytes.subarray(at, end), bytes.subarray(at, end)),
      () => (bytes = bytes.subarray(0, at)),
      () => (bytes = Buffer.concat([bytes, Buffer.alloc(end - at)])),
    ])();
  }
  return bytes;
}

/** The fields of each envelope in valid data. A scalable filter has several. */
function openEnvelopes(saved) {
  if (saved.length === 0) return [];
  const length = Number(saved.readBigUInt64LE(8));
  const end = 64 + length + 4 * Math.ceil(length / 4096);
  const parameters = range(5, (i) => saved.readDoubleLE(16 + 8 * i));
  const payload = payloadOf(saved.subarray(0, end));
  return [{ kind: saved[6], seed: saved.readUInt32LE(56), parameters, payload }, ...openEnvelopes(saved.subarray(end))];
}

/** Changes what headers say and then makes every checksum valid, which reaches the checks behind them. */
export function forge(random, saved) {
  const { below, pick } = random;
  const envelopes = openEnvelopes(Buffer.from(saved));
  const fields = pick([envelopes[0], pick(envelopes)]);
  const { parameters, kind } = fields;
  const changeParameter = (i = below(5)) => (parameters[i] = oddNumber(random, parameters[i]));
  // The payload's length follows the size, so that the lie is consistent.
  const resize = () => {
    const length = Math.ceil((changeParameter(kind === 1 ? 0 : 1) * (kind === 3 ? 4 : 1)) / 8);
    if (length >= 0 && length < 50_000) fields.payload = Buffer.alloc(length, pick([0, 0x11, 0xff]));
    else if (length > 0 && length < 2 ** 64) fields.length = length;
  };
  for (let left = pick([1, 1, 2]); left > 0; left--) {
    pick([
      changeParameter,
      changeParameter,
      changeParameter,
      resize,
      resize,
      () => (fields[pick(['kind', 'hash', 'version', 'seed'])] = below(6)),
      () => (fields.length = pick([0, 1, ...POWERS, 2n ** 64n - 1n])),
      () => (fields.payload = damageBytes(random, fields.payload)),
      () => envelopes.splice(below(envelopes.length + 1), below(2), pick(envelopes)),
    ])();
  }
  return Buffer.concat(envelopes.map(envelope));
}

const ODD_VALUES = [undefined, null, true, '', '1', '__proto__', 'constructor', '\ud800', [], [[]], {}];

/** A copy of a JSON value in which one part, at any depth, is replaced, removed or repeated. */
export function damageValue(random, value) {
  const { below, pick } = random;
  const names = Object(value) === value ? Object.keys(value) : [];
  if (names.length === 0 || below(12) === 0) {
    if (typeof value === 'number' && below(4) > 0) return oddNumber(random, value);
    if (typeof value === 'string' && below(4) > 0) return damageText(random, value);
    return Array.isArray(value) && below(2) ? [...value, value[0]] : pick(ODD_VALUES);
  }
  const name = pick(names);
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [name]: damageValue(random, value[name]) });
}

export function damageText(random, text) {
  return damageBytes(random, Buffer.from(text)).toString();
}
