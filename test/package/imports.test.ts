import { ESLint } from 'eslint';
import { expect, test } from 'vitest';

async function complaintsAbout(filePath, code) {
  const [{ messages }] = await new ESLint().lintText(code, { filePath });
  return messages.filter(({ ruleId }) => ruleId?.startsWith('no-restricted')).length;
}

test.each([
  ['src/filters/bloom/new.ts', "import 'fs';", 1],
  ['src/filters/bloom/new.ts', "import 'node:fs';", 1],
  ['src/filters/bloom/new.ts', "import '../../node/io/job';", 1],
  ['src/filters/new.ts', "import '../kinds/table';", 1],
  ['src/filters/new.ts', "import '../kernel/memory/workspace';", 1],
  ['src/filters/new.ts', 'hasher.scratch;', 1],
  ['src/format/new.ts', "import '../filters';", 1],
  ['src/kernel/js/new.ts', "import '../../format/header';", 1],
  ['src/node/io/new.ts', "import '../../redis';", 1],
  ['src/new.ts', "import './kernel/backend';", 1],
  ['src/filters/bloom/new.ts', "import '../../format/header';", 0],
  ['src/node/io/new.ts', "import 'fs'; import '../../filters';", 0],
])('ESLint keeps imports pointing one way: %s with %s', async (file, code, complaints) => {
  expect(await complaintsAbout(file, code)).toBe(complaints);
});
