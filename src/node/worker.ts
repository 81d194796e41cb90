// The script of every worker thread. It takes the role that it is given, and answers each task in turn.
import { parentPort, workerData } from 'worker_threads';
import { BUILDER } from './build/build-tasks';
import type { Reply, Role, WorkerData } from './io/threads';
import { EXACT_WORKER } from './lines/exact-tasks';

const ROLES: Role<unknown, unknown, unknown>[] = [EXACT_WORKER, BUILDER];

const { role: name, setup } = workerData as WorkerData;
const [role] = ROLES.filter((each) => each.name === name);
const performer = role.start(setup);

function send(reply: Reply<unknown>, moved?: ArrayBuffer[]): void {
  parentPort?.postMessage(reply, moved);
}

parentPort?.on('message', (task: unknown) => {
  try {
    const result = performer.perform(task);
    send({ result }, role.buffersToMove?.(result));
  } catch (error) {
    send({ error: error as Error, code: (error as NodeJS.ErrnoException).code });
  }
});
