import { existsSync } from 'fs';
import { delimiter, join } from 'path';
import { chromium } from 'playwright-core';

const NO_BACKGROUND_TRAFFIC = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

function findChromium() {
  const candidates = process.env.PATH.split(delimiter).flatMap((folder) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name))
  );
  const found = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (!found) throw new Error('Chromium is not on PATH: install it, or set CHROMIUM to its path');
  return found;
}

export const launchChromium = () => chromium.launch({ executablePath: findChromium(), args: NO_BACKGROUND_TRAFFIC });
