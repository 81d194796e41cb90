// How much of the machine this process may use.
import { cpus } from 'os';

export function availableThreads(): number {
  return cpus().length;
}
