/** The middle step of a counting sort: turns the size of each group into the index at which it starts. */
export function countsToStarts(counts: Int32Array): void {
  for (let group = 0, start = 0; group < counts.length; group++) {
    const count = counts[group];
    counts[group] = start;
    start += count;
  }
}
