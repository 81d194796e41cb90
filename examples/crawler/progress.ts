// What a crawl keeps on the disk: links.txt lists every path that has been found, and done.bloom has those whose
// page is stored and whose links are listed. Whatever is in the first and not in the second is still to be fetched.
import { BloomFilter } from 'bitloom';
import { openFilter, saveFilter, WritableFilterFile } from 'bitloom/node';
import { appendFileSync, closeSync, existsSync, fdatasyncSync, ftruncateSync, openSync, readFileSync } from 'fs';
import { join } from 'path';

/** A false positive skips a page, so the rate is low. */
export const FILTER_SIZE = { capacity: 1_000_000, errorRate: 1e-9 };

/** After a kill, the pages since the last flush are fetched again, as are those that were in progress. */
const PAGES_PER_FLUSH = 10;

export class Progress {
  private readonly unsaved: string[] = [];

  private constructor(private readonly links: number, private readonly done: WritableFilterFile) {}

  /**
   * Opens the crawl's files. Also returns the paths that earlier runs found, and which of them are still to be fetched.
   */
  static async open(folder: string): Promise<{ progress: Progress; found: string[]; left: string[] }> {
    const donePath = join(folder, 'done.bloom');
    if (!existsSync(donePath)) await saveFilter(new BloomFilter(FILTER_SIZE), donePath);
    // This refuses a second crawler in the same folder, unless the first was killed.
    const done = await openFilter(donePath, { writable: true });
    const links = openSync(join(folder, 'links.txt'), 'a+');
    const bytes = readFileSync(links);
    // A kill may have cut the last line short. The page that it came from is then not done.
    ftruncateSync(links, bytes.lastIndexOf('\n') + 1);
    const found = bytes.toString().split('\n').slice(0, -1);
    const isDone = done.hasMany(found);
    return { progress: new Progress(links, done), found, left: found.filter((_, i) => !isDone[i]) };
  }

  addLinks(paths: string[]): void {
    appendFileSync(this.links, paths.map((path) => `${path}\n`).join(''));
  }

  async markDone(path: string): Promise<void> {
    if (this.unsaved.push(path) >= PAGES_PER_FLUSH) await this.save();
  }

  async close(): Promise<void> {
    await this.save();
    this.done.close();
    closeSync(this.links);
  }

  /** Sync the links first. If a page were saved as done before its links, a crash could lose those links for good. */
  private save(): Promise<void> {
    fdatasyncSync(this.links);
    this.done.addMany(this.unsaved.splice(0));
    return this.done.flush();
  }
}
