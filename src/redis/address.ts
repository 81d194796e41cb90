import { rangeError, typeError } from '../check';
import { Connection, connectionOf, RedisClient } from './connection';
import { RedisFilterError, RedisFilterErrorCode } from './error';
import { SCRIPTS } from './scripts';

/** What reading a descriptor gives when there is none. */
export const VACANT = '';

/** Where a filter is, or would be: a connection and a name. It knows the Redis keys, and reads and swaps the descriptor. */
export class FilterAddress {
  readonly connection: Connection;
  private readonly prefix: string;

  constructor(client: RedisClient, readonly name: string) {
    this.connection = connectionOf(client);
    if (typeof name !== 'string') throw typeError('name', 'a string', name);
    if (name === '') throw rangeError('name', 'at least one character', name);
    // Escape braces: Redis would read them as a hash tag, and put every string in one slot.
    this.prefix = `bitloom:${name.replace(/[%{}]/g, encodeURIComponent)}:`;
  }

  get descriptorKey(): string {
    return `${this.prefix}meta`;
  }

  stringKey(index: number): string {
    return this.prefix + index;
  }

  /** The descriptor's text. Latin-1 keeps every byte, so even a damaged one can be compared and replaced. */
  async readDescriptor(): Promise<string> {
    return ((await this.connection.run(SCRIPTS.get, this.descriptorKey)) as Buffer).toString('latin1');
  }

  /** Replaces the descriptor if it is still `from`. Returns whether it is now `to`. */
  swapDescriptor(from: string, to: string): Promise<boolean> {
    return this.swap(SCRIPTS.swap, from, to);
  }

  /** The same for the steps that remove a filter, which must also work on a server that is out of memory. */
  swapToRemove(from: string, to: string): Promise<boolean> {
    return this.swap(SCRIPTS.swapToRemove, from, to);
  }

  error(code: RedisFilterErrorCode, problem: string): RedisFilterError {
    return new RedisFilterError(code, this.name, problem);
  }

  private async swap(script: string, from: string, to: string): Promise<boolean> {
    const [before, after] = [from, to].map((text) => Buffer.from(text, 'latin1'));
    return after.equals((await this.connection.run(script, this.descriptorKey, before, after)) as Buffer);
  }
}
