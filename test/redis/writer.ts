// A writer in a process of its own. For each job it adds numbered keys to the filter 'shared', and reports which were new.
import { RedisBloomFilter } from 'bitloom/redis';
import Redis, { Cluster } from 'ioredis';
import { HOST } from './servers';

const [kind, port] = process.argv.slice(2);
const client = kind === 'cluster' ? new Cluster([{ host: HOST, port: +port }]) : new Redis(+port, HOST);

async function write({ target, from = 0, count, batch }) {
  const filter = await RedisBloomFilter.create(client, 'shared', target);
  const claimed = [];
  for (let first = from; first < from + count; first += batch) {
    const keys = Array.from({ length: batch }, (_, i) => `key-${first + i}`);
    const claim = (isNew) => isNew.forEach((answer, i) => answer && claimed.push(first + i));
    try {
      claim(batch === 1 ? [await filter.add(keys[0])] : await filter.addEach(keys));
    } catch (error) {
      claim(error.added ?? []);
      return { claimed, error: String(error) };
    }
  }
  return { claimed };
}

process.on('message', async (job) => process.send(await write(job).catch((error) => ({ error: String(error) }))));
process.on('disconnect', () => client.disconnect());
process.send('ready');
