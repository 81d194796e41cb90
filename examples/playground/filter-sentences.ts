// What the filter's figures mean, in words.
import { percent, quoted, times, whole } from './format';

export interface Sample {
  /** The keys in the filter, as a multiple of its capacity. */
  load: number;
  errorRate: number;
  /** How many absent keys were looked up, and how many of them the filter claimed. */
  lookups: number;
  errors: number;
}

/** A count of rare events has a standard deviation of its square root, and seldom strays by more than three. */
function mostErrorsByChance({ errorRate, lookups }: Sample): number {
  return Math.ceil(errorRate * lookups + 3 * Math.sqrt(errorRate * lookups));
}

export function isAboveTheRate(sample: Sample): boolean {
  return sample.errors > mostErrorsByChance(sample);
}

export function explainSample(sample: Sample): string {
  const { load, errorRate, lookups, errors } = sample;
  const rate = percent(errorRate);
  const result = `${whole(errors)} of ${whole(lookups)} absent keys came back as present`;
  if (load > 1) {
    const effect = isAboveTheRate(sample)
      ? `So many bits are set that ${result}, well over ${rate}.`
      : `So far ${result}, which is still close to ${rate}.`;
    return (
      `Overfilled to ${times(load)} its capacity, where the promise no longer applies. ${effect} ` +
      'Every key that was added is still found.'
    );
  }
  if (errors / lookups <= errorRate) return `Within its capacity: ${result}, so the promise of at most ${rate} holds.`;
  if (isAboveTheRate(sample)) return `The promise of ${rate} is broken: ${result}, too many for chance. This is a bug.`;
  return (
    `Within its capacity: ${result}. That is over ${rate}, but it is sampling noise: ` +
    `a true rate of ${rate} gives up to ${whole(mostErrorsByChance(sample))} in a sample of this size.`
  );
}

export function explainAnswer(key: string, isPresent: boolean, wasAdded: boolean): string {
  if (!isPresent) return `${quoted(key)} is absent. That answer is always right.`;
  if (wasAdded) return `${quoted(key)} is present. You added it.`;
  return `${quoted(key)} is present, says the filter, but you never added it: a false positive.`;
}
