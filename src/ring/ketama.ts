import { checkChoice, checkInteger, checkOptions, describe } from '../check';
import type { BackendOptions } from '../kernel/backend';
import { xxh32Hasher } from '../kernel/hashing/hashers';
import { Key, keyError } from '../kernel/keys/keys';
import { md5Hasher } from '../kernel/js/md5';
import { checkName, checkWeight, KETAMA_OPTIONS, RingNode, SERVER_OPTIONS } from './nodes';
import { MAX_POINTS, Placement, RankedNode } from './placement';

/** The options of `HashRing.ketama`. */
export interface KetamaOptions extends BackendOptions {
  /** Whose rounding to follow: that of the npm package `hashring`, which is the default, or of the C library. */
  flavor?: 'hashring' | 'libketama';
  /** A server `host:port` on this port is hashed as `host`. The default, 0, means none. */
  defaultPort?: number;
  /** The MD5 digests of a server of average weight: `hashring`'s "vnode count". The default is 40. */
  digestsPerServer?: number;
  /** The points taken from each digest, up to the default of 4: `hashring`'s "replicas". */
  pointsPerDigest?: number;
}

/** A server's weight, or the settings that `hashring` takes in its place. `vnodes` is a fixed number of digests. */
export type KetamaWeight = number | { weight?: number; vnodes?: number };

/** The four words of an MD5 digest. */
const digest = /* @__PURE__ */ new Int32Array(4);

/** Ketama clients hash an integer as its decimal text. */
function ketamaKey(key: Key): Key {
  if (typeof key !== 'number' && typeof key !== 'bigint') return key;
  if (typeof key === 'number' ? Number.isSafeInteger(key) : key >= -(2 ** 63) && key < 2 ** 64) return String(key);
  throw keyError(key);
}

/** @internal The placement of libketama and npm's `hashring`, with their quirks. */
export class KetamaPlacement implements Placement {
  readonly name = 'ketama';
  readonly relative = true;
  readonly options: Required<Omit<KetamaOptions, 'backend'>>;
  readonly backend = 'js';
  readonly keyHash = 'MD5';

  constructor(options: KetamaOptions) {
    checkOptions(options, KETAMA_OPTIONS);
    const { flavor = 'hashring', defaultPort = 0, digestsPerServer = 40, pointsPerDigest = 4, backend } = options;
    // MD5 needs no backend, but a wrong one is refused as it is everywhere else.
    if (backend !== undefined) xxh32Hasher(backend);
    this.options = {
      flavor: checkChoice('flavor', ['hashring', 'libketama'], flavor),
      defaultPort: checkInteger('defaultPort', defaultPort, 0, 65535),
      digestsPerServer: checkInteger('digestsPerServer', digestsPerServer, 1, MAX_POINTS),
      pointsPerDigest: checkInteger('pointsPerDigest', pointsPerDigest, 1, 4),
    };
  }

  positionOf(key: Key): number {
    return md5Hasher.hash(ketamaKey(key), 0, 0);
  }

  positionsOf(keys: ArrayLike<Key>, visit: (positions: Int32Array, count: number, first: number) => void): void {
    const position = new Int32Array(1);
    for (let i = 0; i < keys.length; i++) {
      position[0] = this.positionOf(keys[i]);
      visit(position, 1, i);
    }
  }

  readNode(name: unknown, given: unknown): RingNode {
    const settings = describe(given) === '[object Object]' ? (given as RingNode) : undefined;
    const { weight = 1, vnodes = 0 } = checkOptions<Partial<RingNode>>(settings ?? {}, SERVER_OPTIONS);
    const node = { name: checkName(name), weight: checkWeight(name as string, settings ? weight : given) };
    checkInteger(`vnodes of ${describe(name)}`, vnodes, 0, MAX_POINTS);
    // In `hashring`, a `vnodes` of 0 or of the default both mean that the weight decides.
    return vnodes === 0 || vnodes === this.options.digestsPerServer ? node : { ...node, vnodes };
  }

  /** Weights only divide the points among the servers, so counting each server at the average gives an upper bound. */
  allowanceOf({ vnodes = 0 }: RingNode): number {
    return (this.options.digestsPerServer + vnodes) * this.options.pointsPerDigest;
  }

  /** Rounds exactly as each flavor does: 7 equal servers get 39 digests each in one flavor and 40 in the other. */
  pointCountOf({ weight, vnodes }: RingNode, totalWeight: number, nodeCount: number): number {
    const { flavor, digestsPerServer, pointsPerDigest } = this.options;
    const round = flavor === 'libketama' ? Math.fround : Number;
    // Weights too small for single precision would give 0 / 0.
    const fraction = round(round(weight) / round(totalWeight) || weight / totalWeight);
    return (vnodes ?? Math.floor(round(fraction * digestsPerServer * nodeCount))) * pointsPerDigest;
  }

  pointsOf(name: string, from: number, to: number, visit: (position: number) => void): void {
    const { defaultPort, pointsPerDigest } = this.options;
    const [host, port] = name.split(':');
    const label = defaultPort !== 0 && Number(port) === defaultPort ? host : name;
    for (let number = from / pointsPerDigest; number < to / pointsPerDigest; number++) {
      md5Hasher.hashInto(`${label}-${number}`, 0, 0, digest);
      for (let i = 0; i < pointsPerDigest; i++) visit(digest[i]);
    }
  }

  precedes(a: RankedNode, b: RankedNode): boolean {
    return a.rank < b.rank;
  }
}
