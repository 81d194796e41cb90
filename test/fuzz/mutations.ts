// Ways to damage saved data. Each takes the harness's source of randomness.
import { range } from '../support';
import { loadReference, openEnvelope } from '../support/reference';

const { envelope, envelopeV1 } = await loadReference();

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

/** Changes what the header says and then makes every checksum valid, which reaches the checks behind them. */
export function forge(random, saved) {
  const { below, pick } = random;
  const fields = openEnvelope(Buffer.from(saved));
  const { parameters, kind, sections } = fields;
  const changeParameter = (i = below(parameters.length)) => (parameters[i] = oddNumber(random, parameters[i]));
  // The first section is resized to match the forged parameter, so that the length check passes.
  const resize = () => {
    const length = Math.ceil((changeParameter([0, 1, 1, 4][kind - 1]) * (kind === 3 ? 4 : 1)) / 8);
    if (length >= 0 && length < 50_000) sections[0] = Buffer.alloc(length, pick([0, 0x11, 0xff]));
  };
  for (let left = pick([1, 1, 2]); left > 0; left--) {
    pick([
      changeParameter,
      changeParameter,
      changeParameter,
      resize,
      resize,
      () => (fields[pick(['kind', 'hash', 'version', 'seed'])] = below(6)),
      () => parameters.push(pick(ODD_NUMBERS.slice(1))),
      () => (sections[0] = damageBytes(random, sections[0])),
      () => sections.splice(below(sections.length + 1), below(2), pick(sections)),
    ])();
  }
  return envelope(fields);
}

/** The same for format 1, where a scalable filter is several envelopes and each states its length. */
export function forgeFormat1(random, saved) {
  const { below, pick } = random;
  const envelopes = [];
  for (let rest = saved; rest.length > 0; ) {
    const length = Number(rest.readBigUInt64LE(8));
    const pages = range(Math.ceil(length / 4096), (i) => rest.subarray(64 + 4100 * i).subarray(0, 4096));
    const parameters = range(5, (i) => rest.readDoubleLE(16 + 8 * i));
    envelopes.push({ kind: rest[6], seed: rest.readUInt32LE(56), parameters, payload: Buffer.concat(pages, length) });
    rest = rest.subarray(64 + length + 4 * pages.length);
  }
  const fields = pick([envelopes[0], pick(envelopes)]);
  const i = below(5);
  pick([
    () => (fields.parameters[i] = oddNumber(random, fields.parameters[i])),
    () => (fields[pick(['kind', 'hash', 'version', 'seed'])] = below(6)),
    () => (fields.length = pick([0, 1, ...POWERS, 2n ** 64n - 1n])),
    () => (fields.payload = damageBytes(random, fields.payload)),
    () => envelopes.splice(below(envelopes.length + 1), below(2), pick(envelopes)),
  ])();
  return Buffer.concat(envelopes.map(envelopeV1));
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
