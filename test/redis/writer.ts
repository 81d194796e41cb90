// A writer in a process of its own: creates a filter, waits for a line, adds keys and prints what was new.
import { RedisBloomFilter } from 'bitloom/redis';
import { once } from 'events';
import Redis, { Cluster } from 'ioredis';
import { HOST } from './servers';

async function write([kind, port, target, count, batch]) {
  const client = kind === 'cluster' ? new Cluster([{ host: HOST, port: +port }]) : new Redis(+port, HOST);
  const filter = await RedisBloomFilter.create(client, 'shared', JSON.parse(target));
  console.log('ready');
  await once(process.stdin, 'data');
  const heard = [];
  for (let first = 0; first < +count; first += +batch) {
    const keys = Array.from({ length: +batch }, (_, i) => `key-${first + i}`);
    heard.push(keys.length === 1 ? +(await filter.add(keys[0])) : await filter.addMany(keys));
  }
  console.log(JSON.stringify(heard));
  client.disconnect();
}

write(process.argv.slice(2));
