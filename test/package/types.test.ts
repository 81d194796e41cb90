import { execFileSync } from 'child_process';
import { expect, test } from 'vitest';

test('the shipped declarations have the public classes, and none of the internals', () => {
  const text = execFileSync('find', ['dist/types', '-name', '*.d.ts', '-exec', 'cat', '{}', '+']).toString();
  expect(text).toMatch(/class BloomFilter extends MergeableFilter/);
  expect(
    text.match(/\b(Hasher|Workspace|Store|Prober|Block|scratchFor|Job)\b(?! [a-z])|private (?!constructor)/g)
  ).toBe(null);
});
