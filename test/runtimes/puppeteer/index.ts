// Playwright drives only its own build of Firefox. Puppeteer drives the system's, and Chromium too.
import puppeteer from 'puppeteer-core';
import { findChromium, findProgram, NO_BACKGROUND_TRAFFIC } from '../support/browser';

export const LAUNCHERS = {
  Chromium: () =>
    puppeteer.launch({
      executablePath: findChromium(),
      // Chromium does not start as root with its sandbox on.
      args: [...NO_BACKGROUND_TRAFFIC, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])],
    }),
  Firefox: () =>
    puppeteer.launch({ browser: 'firefox', executablePath: findProgram('FIREFOX', ['firefox-esr', 'firefox']) }),
};
