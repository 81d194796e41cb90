// node -r esbuild-register examples/crawler/crawl.ts [folder] [pages] [threads]
// Crawls a site that it serves itself, on several threads. Kill it at any moment and run it again: it goes on where it
// was, loses no page, and fetches only a few twice.
import { BloomFilter } from 'bitloom';
import { once } from 'events';
import { mkdirSync } from 'fs';
import { join } from 'path';
import { Worker } from 'worker_threads';
import type { FetcherSetup } from './fetcher';
import { FILTER_SIZE, Progress } from './progress';
import { FIRST_PAGE, serveSite } from './site';

/** Gives each path of the queue to an idle worker, until no path is left and no worker is busy. */
async function drain(queue: string[], workers: Worker[], progress: Progress): Promise<void> {
  const idle = [...workers];
  const busy = new Map<Worker, Promise<Worker>>();
  const visit = async (worker: Worker, path: string): Promise<Worker> => {
    worker.postMessage(path);
    const [links] = (await once(worker, 'message')) as [string[]];
    progress.addLinks(links);
    queue.push(...links);
    await progress.markDone(path);
    return worker;
  };
  while (queue.length > 0 || busy.size > 0) {
    for (const worker of idle.splice(0, queue.length)) busy.set(worker, visit(worker, queue.pop() as string));
    const finished = await Promise.race(busy.values());
    busy.delete(finished);
    idle.push(finished);
  }
}

async function crawl(origin: string, folder: string, threads: number): Promise<void> {
  const pagesFolder = join(folder, 'pages');
  mkdirSync(pagesFolder, { recursive: true });
  const { progress, found, left } = await Progress.open(folder);
  // This filter is never saved. After a kill, a saved copy could hold links that never reached links.txt.
  const seen = BloomFilter.from(found, { ...FILTER_SIZE, shared: true });
  if (seen.add(FIRST_PAGE)) {
    progress.addLinks([FIRST_PAGE]);
    left.push(FIRST_PAGE);
  }
  const workerData: FetcherSetup = { origin, folder: pagesFolder, seen: seen.share() };
  const workers = Array.from({ length: threads }, () => new Worker(require.resolve('./fetcher'), { workerData }));
  await drain(left, workers, progress);
  await progress.close();
  await Promise.all(workers.map((worker) => worker.terminate()));
}

async function main([folder = 'build/crawl', pages = '5000', threads = '3']: string[]): Promise<void> {
  const { server, origin } = await serveSite(Number(pages));
  await crawl(origin, folder, Number(threads));
  server.close();
  console.log(`Every page is in ${join(folder, 'pages')}`);
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
