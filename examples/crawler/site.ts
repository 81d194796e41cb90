// A small site to crawl. Every page can be reached from the first, and most are linked to several times.
import { once } from 'events';
import { createServer, Server } from 'http';
import type { AddressInfo } from 'net';

export const FIRST_PAGE = '/pages/0';

function pageText(number: number, pages: number): string {
  const targets = [2 * number + 1, 2 * number + 2, (7 * number + 3) % pages, number >> 1];
  const links = targets.filter((target) => target < pages).map((target) => `<a href="/pages/${target}">${target}</a>`);
  return `<h1>Page ${number}</h1>\n${links.join('\n')}\n`;
}

/** Serves so many pages on a free port of this machine, and prints each request. */
export async function serveSite(pages: number): Promise<{ server: Server; origin: string }> {
  const server = createServer(({ url = '' }, response) => {
    console.log(`GET ${url}`);
    const number = Number(/^\/pages\/(\d+)$/.exec(url)?.[1]);
    if (number < pages) response.setHeader('Content-Type', 'text/html').end(pageText(number, pages));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
