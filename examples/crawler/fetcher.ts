// A worker thread. For each path that it is sent, it stores the page and answers with the links that nobody has seen.
import { BloomFilter } from 'bitloom';
import { once } from 'events';
import { promises } from 'fs';
import { get, IncomingMessage } from 'http';
import { join } from 'path';
import { text } from 'stream/consumers';
import { parentPort, workerData } from 'worker_threads';

export interface FetcherSetup {
  origin: string;
  folder: string;
  seen: ReturnType<BloomFilter['share']>;
}

const setup: FetcherSetup = workerData;
const seen = BloomFilter.fromShared(setup.seen);

async function download(path: string): Promise<string> {
  const [response] = (await once(get(setup.origin + path), 'response')) as [IncomingMessage];
  if (response.statusCode !== 200) throw new Error(`${path}: status ${response.statusCode}`);
  return text(response);
}

async function store(path: string, page: string): Promise<void> {
  const file = await promises.open(join(setup.folder, `${encodeURIComponent(path)}.html`), 'w');
  await file.writeFile(page);
  await file.datasync();
  await file.close();
}

parentPort?.on('message', async (path: string) => {
  const page = await download(path);
  await store(path, page);
  const links = Array.from(page.matchAll(/href="(\/[^"\s]*)"/g), ([, link]) => link);
  // If several threads add a link at once, exactly one is told that it is new.
  const isNew = seen.addEach(links);
  parentPort?.postMessage(links.filter((_, i) => isNew[i]));
});
