import { describe } from './check';

/** The method by which `console.log` in Node, Deno and Bun shows an object. */
export const INSPECT = /* @__PURE__ */ Symbol.for('nodejs.util.inspect.custom');

/**
 * One line of public properties. By default `console.log` would print pages of internals, including the scratch space
 * that all structures share.
 */
export function summarize<T extends object>(structure: T, names: readonly (keyof T & string)[]): string {
  const fields = names.map((name) => `${name}: ${describe(structure[name])}`);
  return `${structure.constructor.name} { ${fields.join(', ')} }`;
}
