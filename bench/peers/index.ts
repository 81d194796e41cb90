// Peers are installed in this folder by `npm run install:peers`, so only code in this folder can import them by name.

export const importBloomfilter = () => import('bloomfilter');
export const importBinaryFuseFilter = () => import('binary-fuse-filter');
export const importBfilter = () => import('bfilter');

/** The main file of a peer, for a script that runs in another process. */
export function peerFile(name: string): string {
  return require.resolve(name);
}
