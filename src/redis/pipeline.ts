/** Enough to hide a network's latency, and few enough to bound the memory that they hold. */
const IN_FLIGHT = 128;

/**
 * Runs `task` for each index below `count`, many at a time. ioredis's own pipelines cannot span a
 * cluster's nodes. After a failure it starts no more, and rejects once the others have ended.
 */
export async function pipeline(count: number, task: (index: number) => Promise<unknown>): Promise<void> {
  const errors: unknown[] = [];
  let next = 0;
  const work = async (): Promise<void> => {
    try {
      while (next < count && errors.length === 0) await task(next++);
    } catch (error) {
      errors.push(error);
    }
  };
  await Promise.all(Array.from({ length: Math.min(count, IN_FLIGHT) }, work));
  if (errors.length > 0) throw errors[0];
}
