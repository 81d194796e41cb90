// node -r esbuild-register bench/ten-billion.ts [keys = 1e10] [memory in GiB = 3/4 of the RAM] [folder = build]
// Builds and checks a BloomFilter file of generated URLs. Run `npm run build` first.
import { planBloom } from 'bitloom';
import { totalmem } from 'os';
import { ERROR_RATE, GIB, runWithUrls } from './url-run';

runWithUrls({
  name: 'urls',
  defaultKeys: 1e10,
  defaultMemory: 0.75 * totalmem(),
  buildOptions: (capacity) => ({ capacity }),
  diskBytes(keys, memory) {
    const { bytes } = planBloom({ capacity: keys, errorRate: ERROR_RATE });
    // Eight bytes wait on disk for each key whose page is not in memory. Not all the memory holds pages.
    return 1.01 * bytes + 8 * keys * Math.max(0, 1 - Math.max(memory - 3 * GIB, memory / 8) / bytes);
  },
});
