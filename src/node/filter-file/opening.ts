// How jobs open the filter files that they read.
import { closeSync, openSync } from 'fs';
import { tmpdir } from 'os';
import { fileError, onFile, OpenFile } from '../io/files';
import { Input, Source, storedPieces } from '../io/input';
import type { Job } from '../io/job';
import { inTurn } from '../io/queue';
import { Spill } from '../io/spill';
import { FilterReader } from './filter-reader';

/** Pages are read by their position, which a pipe does not allow, so one is first copied to a temporary file. */
async function openFile(source: Source, job: Job): Promise<OpenFile> {
  const { input, name, stats } = source;
  if (typeof input === 'string' && stats?.isFile()) return { fd: onFile(name, () => openSync(input, 'r')), name };
  const copy = new Spill(tmpdir());
  try {
    for await (const piece of storedPieces(source, job)) copy.append(0, piece);
  } catch (error) {
    copy.close();
    throw fileError(name, error);
  }
  return { fd: copy.file.fd, name };
}

export async function openReader(source: Source, job: Job): Promise<FilterReader> {
  return new FilterReader(await openFile(source, job));
}

/** Opens the input, passes it to `work`, and closes it. It first waits for earlier jobs that write that file. */
export function withFile<T>(input: Input, job: Job, work: (file: OpenFile) => Promise<T>): Promise<T> {
  return inTurn(job, { reads: [input] }, async ({ sources }) => {
    const file = await openFile(sources[0], job);
    try {
      return await work(file);
    } finally {
      closeSync(file.fd);
    }
  });
}

/** The same, with a reader. */
export function withReader<T>(input: Input, job: Job, work: (reader: FilterReader) => T | Promise<T>): Promise<T> {
  return inTurn(job, { reads: [input] }, async ({ sources }) => {
    const reader = await openReader(sources[0], job);
    try {
      return await work(reader);
    } finally {
      reader.close();
    }
  });
}
