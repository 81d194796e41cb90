/**
 * - `NOT_FOUND`: there is no such filter, or the one that was opened has been destroyed.
 * - `EXISTS`: the name is taken.
 * - `INCOMPLETE`: an upload is under way, or an upload or creation was interrupted.
 * - `DATA_LOST`: one of the filter's Redis keys was evicted, deleted or overwritten.
 * - `UNCERTAIN`: the keys were added, but a lost connection hides whether they were new.
 */
export type RedisFilterErrorCode = 'NOT_FOUND' | 'EXISTS' | 'INCOMPLETE' | 'DATA_LOST' | 'UNCERTAIN';

/** What Redis holds does not allow an answer. Errors of the client and the server are passed on as they are. */
export class RedisFilterError extends Error {
  override readonly name = 'RedisFilterError';
  /** What is wrong, for a program to act on. */
  readonly code: RedisFilterErrorCode;

  constructor(code: RedisFilterErrorCode, filterName: string, problem: string) {
    super(`filter ${JSON.stringify(filterName)} ${problem}`);
    this.code = code;
  }
}
