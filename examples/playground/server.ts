import { once } from 'events';
import { readFile } from 'fs/promises';
import { createServer, OutgoingHttpHeaders, Server } from 'http';
import { extname, join } from 'path';

const TYPES: Record<string, string | undefined> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
};

/** Serves the pages, styles and scripts in a folder, to this machine only. */
export async function serveFolder(folder: string, port: number, headers: OutgoingHttpHeaders = {}): Promise<Server> {
  const server = createServer(async (request, response) => {
    try {
      // Parsing resolves every `..`, and nothing is decoded afterwards, so the path stays inside the folder.
      const path = new URL(request.url ?? '/', 'http://localhost').pathname.replace(/\/$/, '/index.html');
      const body = await readFile(join(folder, path));
      const type = TYPES[extname(path)] ?? 'application/octet-stream';
      response.writeHead(200, { 'content-type': type, 'cache-control': 'no-store', ...headers }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return server;
}
