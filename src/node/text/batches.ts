// Gathers chunks into batches for the threads of a job to scan.
import { inBackground } from '../io/job';
import type { Keys } from './key-scanner';
import type { LineCounter, Scanned } from './line-counter';
import { Chunk, readChunks, Reading } from './records';

/** A thread's answer to a batch. The text comes back with it, so that its buffer can be refilled. */
export interface ScannedBatch extends Scanned {
  readonly text: Uint8Array;
  readonly count: number;
}

/** Leaves out the columns, which would be cloned. */
export function batchOf({ text, count, lines, fault }: Keys): ScannedBatch {
  return { text, count, lines, fault };
}

/** The `buffersToMove` of a role whose tasks may have a `text` and whose results may have a `batch`. */
export function batchBuffers(message: object): ArrayBuffer[] {
  const { batch, text = batch?.text } = message as { batch?: ScannedBatch; text?: Uint8Array };
  return text ? [text.buffer] : [];
}

/** What a job does with each batch. Up to `slots` batches are in progress at once, each in a numbered slot. */
export interface BatchSteps {
  readonly slots: number;
  /** A batch has at most this many bytes, or else a single record. */
  readonly batchBytes: number;
  /** Has a thread scan the text, whose buffer it may move there. */
  scan(slot: number, text: Uint8Array): Promise<ScannedBatch>;
  /** Called for the batches in order, once each is scanned. The slot is reused when the result settles. */
  deliver(slot: number, count: number): Promise<unknown> | void;
}

class BatchDealer {
  /** Settles when the last batch that was sent is done with, or fails as soon as any does. */
  idle: Promise<unknown> = Promise.resolve();
  /** How many bytes wait to be sent. */
  length = 0;
  private readonly buffers: Uint8Array[] = [];
  private readonly slotWork: Promise<unknown>[] = [];
  private delivered: Promise<unknown> = Promise.resolve();
  private slot = 0;
  private counter: LineCounter | undefined;

  constructor(private readonly steps: BatchSteps) {}

  async add({ bytes, counter }: Chunk): Promise<void> {
    const { batchBytes } = this.steps;
    if (counter !== this.counter || this.length + bytes.length > batchBytes) this.flush();
    this.counter = counter;
    if (this.length === 0) await this.slotWork[this.slot];
    if (bytes.length > batchBytes) return this.send(new Uint8Array(bytes));
    (this.buffers[this.slot] ??= new Uint8Array(batchBytes)).set(bytes, this.length);
    this.length += bytes.length;
  }

  flush(): void {
    if (this.length > 0) this.send(this.buffers[this.slot].subarray(0, this.length));
  }

  private send(text: Uint8Array): void {
    const { steps, slot, counter } = this;
    const scanned = inBackground(steps.scan(slot, text));
    let delivery: Promise<unknown> | void;
    this.delivered = this.delivered.then(async () => {
      const batch = await scanned;
      counter?.pass(batch);
      if (batch.text.buffer.byteLength === steps.batchBytes) this.buffers[slot] = new Uint8Array(batch.text.buffer);
      delivery = steps.deliver(slot, batch.count);
    });
    const done = Promise.all([this.idle, this.delivered.then(() => delivery)]);
    this.idle = this.slotWork[slot] = inBackground(done.then(() => undefined));
    this.slot = (slot + 1) % steps.slots;
    this.length = 0;
  }
}

/**
 * Reads the sources, and takes each batch through the steps. A batch that is not full is sent as soon as the threads
 * have nothing to do, so that a slow input is answered at once.
 */
export async function scanBatches(reading: Reading, steps: BatchSteps): Promise<void> {
  const dealer = new BatchDealer(steps);
  // Chunks of just under half a batch leave room for the lines that span them.
  const chunks = readChunks(reading, Math.ceil(steps.batchBytes * 0.45));
  try {
    for (;;) {
      const next = chunks.next();
      let waiting = dealer.idle;
      // An input that has paused must hold back neither a batch nor an error.
      while (!(await Promise.race([next, waiting])) && dealer.length > 0) {
        dealer.flush();
        waiting = dealer.idle;
      }
      const { done, value } = await next;
      if (done) break;
      await dealer.add(value);
    }
    dealer.flush();
    await dealer.idle;
  } finally {
    inBackground(chunks.return(undefined));
  }
}
