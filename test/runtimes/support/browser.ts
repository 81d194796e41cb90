import { existsSync } from 'fs';
import { delimiter, join } from 'path';
import { chromium } from 'playwright-core';

export const NO_BACKGROUND_TRAFFIC = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** The path in the environment variable, or else the first of the names that is on PATH. */
export function findProgram(variable, names) {
  const candidates = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const found = process.env[variable] ?? candidates.find((path) => existsSync(path));
  if (!found) throw new Error(`${names[0]} is not on PATH: install it, or set ${variable} to its path`);
  return found;
}

export const findChromium = () => findProgram('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']);

export const launchChromium = () => chromium.launch({ executablePath: findChromium(), args: NO_BACKGROUND_TRAFFIC });
