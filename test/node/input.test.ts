import { buildFilter, checkLines } from 'bitloom/node';
import { once } from 'events';
import { PassThrough } from 'stream';
import { expect, it } from 'vitest';
import { expectFileOf, filterOf, textOf, urls, useFolder } from './support';

const { path, file } = useFolder();

it('small and large pieces from one refilled buffer are read whole and in order', async () => {
  const keys = urls(20_000);
  async function* pieces() {
    const [text, buffer] = [Buffer.from(textOf(keys)), Buffer.alloc(9000)];
    for (let at = 0, i = 0, length; at < text.length; at += length, i++) {
      length = text.copy(buffer, 0, at, at + (i % 3000 === 0 ? 9000 : i % 90));
      yield buffer.subarray(0, length);
    }
  }
  await buildFilter(pieces(), path('out'), { threads: 1 });
  expectFileOf(path('out'), filterOf(keys));
});

it('a small piece is answered without waiting for another', async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const check = checkLines(file('f', filterOf(['a']).toBytes()), input, { output });
  input.write('a\n');
  expect(String(await once(output, 'data'))).toBe('a\n');
  input.end();
  await check;
});
