/** How many small commands are sent ahead of their replies. It is enough to hide a network's latency. */
const COMMANDS_IN_FLIGHT = 128;

/**
 * Runs `task` for each index below `count`, `width` at a time. ioredis's own pipelines will not do, since they
 * cannot span a cluster's nodes. After a failure this starts no more tasks, and rejects once the running ones have ended.
 */
export async function pipeline(
  count: number,
  task: (index: number) => Promise<unknown>,
  width = COMMANDS_IN_FLIGHT
): Promise<void> {
  const errors: unknown[] = [];
  let next = 0;
  const work = async (): Promise<void> => {
    try {
      while (next < count && errors.length === 0) await task(next++);
    } catch (error) {
      errors.push(error);
    }
  };
  await Promise.all(Array.from({ length: Math.min(count, width) }, work));
  if (errors.length > 0) throw errors[0];
}
