import { resolve } from 'path';
import ts from 'typescript';
import { expect, it } from 'vitest';

/** An `@ts-expect-error` on a line that compiles is an error too. */
const PROGRAM = `
import { HashTable } from './src/table';

const anyKey = new HashTable<number>().set('a', 1).set(1, 1).set(1n, 1).set(new Uint8Array(), 1);
const inferred: number | undefined = new HashTable([['a', 1]]).set(2, 2).get(3n);
anyKey.setMany(Int32Array.of(1), Float64Array.of(1)).hasMany(new Set(['a', 1]));

const named = new HashTable<number, string>([['a', 1]]);
const keys: string[] = [...named.keys()];
const values: (number | undefined)[] = named.getMany(keys);
const pairs: [string, number][] = [...named];
const wider: HashTable<number> = named;
// @ts-expect-error
named.get(1);
// @ts-expect-error
named.hasMany(Int32Array.of(1));
// @ts-expect-error
named.getMany('one key');
// @ts-expect-error
named.setMany(['a'], ['text']);
// @ts-expect-error
new HashTable<number, string>([[1, 1]]);
`;

it('takes a key type, and any key without one', () => {
  const file = resolve('program.ts');
  const options = {
    strict: true,
    target: ts.ScriptTarget.ES2020,
    moduleResolution: ts.ModuleResolutionKind.NodeJs,
    types: [],
  };
  const host = ts.createCompilerHost(options);
  const { getSourceFile } = host;
  host.getSourceFile = (path, version) =>
    path === file ? ts.createSourceFile(path, PROGRAM, version) : getSourceFile(path, version);
  const program = ts.createProgram([file], options, host);
  const errors = program.getSemanticDiagnostics(program.getSourceFile(file));
  expect(errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([]);
});
