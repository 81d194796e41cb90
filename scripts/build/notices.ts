// The bundled loader's Apache licence requires us to ship its text, its NOTICE, and a statement of our changes.
import { readFileSync, writeFileSync } from 'fs';
import type { Plugin } from 'rollup';
import { LOADER } from './plugins';

const NOTICES = 'THIRD-PARTY-NOTICES.txt';

/** Heads each chunk that has code of the loader with a pointer to the notices. */
export function loaderNotice(): Plugin {
  return {
    name: 'loader-notice',
    renderChunk: (code, { modules }) =>
      Object.keys(modules).some((id) => id.includes(LOADER))
        ? `// Includes a modified part of ${LOADER} (Apache-2.0): see ${NOTICES}.\n${code}`
        : null,
  };
}

export function writeNotices(): void {
  const summary = `bitloom's bundles include part of ${LOADER}, modified to instantiate only compiled modules,
to return their raw exports and to leave globals alone. Its WASM is compiled with AssemblyScript's standard library.
Both are from the AssemblyScript project, whose notice and licence follow.\n`;
  const texts = ['NOTICE', 'LICENSE'].map((name) => readFileSync(`node_modules/assemblyscript/${name}`, 'utf8'));
  writeFileSync(`dist/${NOTICES}`, [summary, ...texts].join('\n'));
}
