import { rangeError, typeError } from '../check';
import { Connection, connectionOf, RedisClient } from './connection';
import { RedisFilterError, RedisFilterErrorCode } from './error';
import { SCRIPTS } from './scripts';

/** The text of a descriptor that does not exist. */
export const VACANT = '';

/** A filter's name on a server: the Redis keys that it stands for, and its descriptor. */
export class Place {
  readonly connection: Connection;
  private readonly stem: string;

  constructor(client: RedisClient, readonly name: string) {
    this.connection = connectionOf(client);
    if (typeof name !== 'string') throw typeError('name', 'a string', name);
    if (name === '') throw rangeError('name', 'at least one character', name);
    // Braces would make a hash tag, which puts every string in one slot.
    this.stem = `bitloom:${name.replace(/[%{}]/g, encodeURIComponent)}:`;
  }

  get descriptorKey(): string {
    return `${this.stem}meta`;
  }

  stringKey(index: number): string {
    return this.stem + index;
  }

  // Latin-1 keeps every byte, so even a damaged descriptor can be compared and replaced.
  async read(): Promise<string> {
    return ((await this.connection.run(SCRIPTS.get, this.descriptorKey)) as Buffer).toString('latin1');
  }

  /** Replaces the descriptor if it is still `from`. Returns whether it is now `to`. */
  async swap(from: string, to: string): Promise<boolean> {
    const [before, after] = [from, to].map((text) => Buffer.from(text, 'latin1'));
    return after.equals((await this.connection.run(SCRIPTS.swap, this.descriptorKey, before, after)) as Buffer);
  }

  error(code: RedisFilterErrorCode, problem: string): RedisFilterError {
    return new RedisFilterError(code, this.name, problem);
  }
}
