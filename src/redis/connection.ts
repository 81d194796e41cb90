import { createHash } from 'crypto';
import { typeError } from '../check';

/** An ioredis 5 `Redis` or `Cluster`. It is described here so that bitloom's types compile without ioredis. */
export interface RedisClient {
  readonly status: string;
  readonly options: { autoPipeliningIgnoredCommands?: string[] };
  defineCommand(name: string, definition: { lua: string; numberOfKeys: number }): void;
  on(event: string, listener: (node: RedisClient) => void): unknown;
  /** A cluster's connections. */
  nodes?(): RedisClient[];
}

export type Argument = string | number | Buffer;

type Command = (key: string, ...args: Argument[]) => Promise<Buffer | null>;

/** Runs scripts on a user's client, which applies its key prefix and follows a cluster's redirections. */
export class Connection {
  /** Counts lost connections. After one, ioredis resends unanswered commands, which the server may already have run. */
  drops = 0;
  readonly isCluster: boolean;
  private readonly commands = new Map<string, Command>();

  constructor(private readonly client: RedisClient) {
    this.isCluster = client.nodes !== undefined;
    if (client.nodes) {
      client.nodes().forEach((node) => this.watch(node));
      client.on('+node', (node) => this.watch(node));
    } else {
      this.watch(client);
    }
  }

  /** Sends at once, without waiting for earlier replies. */
  run(lua: string, key: string, ...args: Argument[]): Promise<Buffer | null> {
    return (this.commands.get(lua) ?? this.define(lua))(key, ...args);
  }

  private define(lua: string): Command {
    const { client } = this;
    // Named after its text, so that two versions of bitloom can share a client.
    const name = `bitloom_${createHash('sha1').update(lua).digest('hex')}`;
    client.defineCommand(name, { lua, numberOfKeys: 1 });
    // Stay out of automatic pipelines: there ioredis follows a redirection only if every command got the same one.
    client.options.autoPipeliningIgnoredCommands = [...(client.options.autoPipeliningIgnoredCommands ?? []), name];
    const command = (client as unknown as Record<string, Command>)[`${name}Buffer`].bind(client);
    this.commands.set(lua, command);
    return command;
  }

  private watch(node: RedisClient): void {
    let ready = node.status === 'ready';
    node.on('ready', () => (ready = true));
    node.on('close', () => {
      if (ready) this.drops++;
      ready = false;
    });
  }
}

const connections = /* @__PURE__ */ new WeakMap<RedisClient, Connection>();

export function connectionOf(client: RedisClient): Connection {
  if (typeof client?.defineCommand !== 'function' || typeof client.on !== 'function') {
    throw typeError('client', 'an ioredis Redis or Cluster', client);
  }
  const connection = connections.get(client) ?? new Connection(client);
  connections.set(client, connection);
  return connection;
}
