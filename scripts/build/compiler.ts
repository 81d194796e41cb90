// Runs the AssemblyScript compiler, and skips a run whose inputs are the same as last time.
import { createHash } from 'crypto';
import { existsSync, readFileSync, writeFileSync } from 'fs';
import { relative, resolve } from 'path';

export type Target = 'scalar' | 'simd' | 'shared';

/** What one run of the compiler read, kept beside its output. */
interface Receipt {
  /** Every path that it tried to open. One that was missing counts too, since creating it may change the result. */
  inputs: string[];
  digest: string;
}

/** The compiler's own manifests give its version, and that of its optimiser. */
const COMPILER_MANIFESTS = ['assemblyscript', 'binaryen'].map((name) => `node_modules/${name}/package.json`);

function textOf(path: string): string | null {
  return existsSync(path) ? readFileSync(path, 'utf8') : null;
}

function digestOf(options: string[], texts: (string | null)[], output: string): string {
  return createHash('sha256')
    .update(JSON.stringify([options, texts]))
    .update(readFileSync(output))
    .digest('hex');
}

/** Returns the text of each file as the compiler saw it, by path. */
async function runCompiler(options: string[]): Promise<Map<string, string | null>> {
  const { default: asc } = await import('assemblyscript/dist/asc.js');
  const read = new Map(COMPILER_MANIFESTS.map((path) => [path, textOf(path)]));
  const { error, stderr } = await asc.main(options, {
    readFile(name, folder) {
      const path = relative('.', resolve(folder, name));
      const text = textOf(path);
      read.set(path, text);
      return text;
    },
  });
  if (error) throw new Error(`${options[0]}: ${error.message}\n${stderr.toString()}`);
  return read;
}

/** Brings `output` up to date, and returns the texts that it is made from. */
export async function compile(source: string, target: Target, output: string): Promise<(string | null)[]> {
  const options = [source, '--target', target, '--outFile', output];
  const receiptFile = `${output}.json`;
  if (existsSync(output) && existsSync(receiptFile)) {
    const { inputs, digest }: Receipt = JSON.parse(readFileSync(receiptFile, 'utf8'));
    const texts = inputs.map(textOf);
    if (digest === digestOf(options, texts, output)) return texts;
  }
  const read = await runCompiler(options);
  const texts = [...read.values()];
  const receipt: Receipt = { inputs: [...read.keys()], digest: digestOf(options, texts, output) };
  writeFileSync(receiptFile, JSON.stringify(receipt));
  return texts;
}
