// A Cloudflare Worker that answers `GET /?url=…` from a static filter in KV. docs/runtimes.md tells how to deploy it.
import { backendInfo, BinaryFuseFilter } from 'bitloom';

interface Env {
  FILTERS: { get(name: string, type: 'arrayBuffer'): Promise<ArrayBuffer | null> };
}

interface Context {
  waitUntil(work: Promise<unknown>): void;
}

const FILTER_NAME = 'blocklist.bloom';
const POLL_MS = 5;

// These last as long as the isolate, so only its first request pays for loading.
let blocklist: BinaryFuseFilter | undefined;
let loading = false;

async function load(env: Env): Promise<BinaryFuseFilter> {
  loading = true;
  try {
    const saved = await env.FILTERS.get(FILTER_NAME, 'arrayBuffer');
    if (!saved) throw new Error(`${FILTER_NAME} is not in KV`);
    return (blocklist = BinaryFuseFilter.fromBytes(saved));
  } finally {
    loading = false;
  }
}

async function getBlocklist(env: Env, context: Context): Promise<BinaryFuseFilter> {
  // Wait for a load in progress, so that a burst of requests does not load a copy each. It polls, because a Worker's
  // request may not await another's promise.
  while (loading) await new Promise((resume) => setTimeout(resume, POLL_MS));
  if (blocklist) return blocklist;
  const loaded = load(env);
  // Others are waiting, so the load goes on even if this client hangs up.
  context.waitUntil(loaded.catch(() => undefined));
  return loaded;
}

function json(status: number, body: object): Response {
  return new Response(JSON.stringify(body), { status, headers: { 'content-type': 'application/json' } });
}

export default {
  async fetch(request: Request, env: Env, context: Context): Promise<Response> {
    const url = new URL(request.url).searchParams.get('url');
    if (!url) return json(400, { error: 'give the address to check as ?url=' });
    try {
      const blocked = (await getBlocklist(env, context)).has(url);
      return json(200, { url, blocked, backend: backendInfo().backend });
    } catch (error) {
      // Without a valid filter, fail. Answering "not blocked" would let everything through.
      return json(503, { error: (error as Error).message });
    }
  },
};
