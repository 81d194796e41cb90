// The script of a build's worker threads. It answers each task in turn.
import { parentPort, workerData } from 'worker_threads';
import { Builder, Task } from './build/build-tasks';
import type { Reply } from './io/threads';

const builder = new Builder(workerData);

function replyTo(task: Task): Reply {
  try {
    return { value: builder.perform(task), text: task.kind === 'hash' ? task.text : undefined };
  } catch (error) {
    // A cloned error loses its code.
    return { value: 0, error: error as Error, code: (error as NodeJS.ErrnoException).code };
  }
}

parentPort?.on('message', (task: Task) => {
  const reply = replyTo(task);
  parentPort?.postMessage(reply, reply.text && [reply.text.buffer]);
});
