// node -r esbuild-register bench/billion-static.ts [keys = 1e9] [memory in GiB = 1] [folder = build]
// Builds and checks a BinaryFuseFilter file of generated URLs, as `bitloom build --static` does. Run `npm run build` first.
import { GIB, runWithUrls } from './url-run';

runWithUrls({
  name: 'static-urls',
  defaultKeys: 1e9,
  defaultMemory: GIB,
  buildOptions: () => ({ static: true }),
  // Eight bytes a key wait on disk, the filter takes two, and a little more holds the shards that are being built.
  diskBytes: (keys) => 11 * keys,
});
