import { fullError, Target } from '../filters/fullness';
import type { Hasher } from '../kernel/hashing/hasher';
import { Results } from '../kernel/results';
import { probeRound } from './commands';
import type { Round } from './probes';
import { Quotas } from './quotas';
import { addingRoundSize } from './rounds';
import type { StoredFilter } from './stored-filter';

/** The hashes of a batch, a round at a time. */
type Rounds = Iterable<Int32Array>;

/** The answers of all the rounds of a batch, in order. */
class AnswerList {
  private count = 0;
  private readonly answers = new Results(Uint8Array, 0);

  append(answers: Uint8Array): void {
    this.answers.put(answers, answers.length, this.count);
    this.count += answers.length;
  }

  finish(): Uint8Array {
    return this.answers.finish(this.count);
  }
}

/** Tests and adds hashed keys for one handle, one round after another. */
export class RoundRunner {
  readonly keysPerAddingRound: number;
  private readonly quotas: Quotas;

  constructor(private readonly stored: StoredFilter, private readonly hasher: Hasher) {
    this.quotas = new Quotas(stored);
    this.keysPerAddingRound = addingRoundSize(this.quotas.keyLimit);
  }

  async hasMany(rounds: Rounds): Promise<Uint8Array> {
    const list = new AnswerList();
    for (const hashes of rounds) {
      const round = this.newRound(hashes, false);
      await probeRound(round);
      list.append(round.answers);
    }
    return list.finish();
  }

  async addMany(rounds: Rounds): Promise<number> {
    let added = 0;
    if (await this.add(rounds, (_, newKeys) => (added += newKeys))) return added;
    throw this.fullError();
  }

  async addEach(rounds: Rounds): Promise<Uint8Array> {
    const list = new AnswerList();
    if (await this.add(rounds, (answers) => list.append(answers))) return list.finish();
    // These keys are stored, so no later call will report them as new. The error has to carry the answers.
    throw Object.defineProperty(this.fullError(), 'added', { value: list.finish() });
  }

  /** Adds round after round, and reports the answers of each. Stops and returns false if the filter refuses a key. */
  private async add(rounds: Rounds, report: (answers: Uint8Array, newKeys: number) => void): Promise<boolean> {
    const { address } = this.stored;
    let uncertain = false;
    for (const hashes of rounds) {
      const { drops } = address.connection;
      const round = this.newRound(hashes, true);
      await probeRound(round);
      const { answers } = round;
      let newKeys = 0;
      for (let i = 0; i < answers.length; i++) newKeys += answers[i];
      report(answers, newKeys);
      if (round.refused) return false;
      // A command that was resent finds the keys that it added the first time, and wrongly reports them as not new.
      uncertain ||= newKeys < answers.length && address.connection.drops !== drops;
    }
    if (uncertain) throw address.error('UNCERTAIN', 'has the keys, but a lost connection hides whether they were new');
    return true;
  }

  private newRound(hashes: Int32Array, adding: boolean): Round {
    const { stored, quotas, hasher } = this;
    return { stored, quotas, hasher, adding, hashes, answers: new Uint8Array(hashes.length / 2), refused: false };
  }

  /** Only a filter that has a target, and that this handle has found full, refuses a key. */
  private fullError(): RangeError {
    return fullError(this.quotas.heldWhenFull as number, this.stored.descriptor.target as Target);
  }
}
