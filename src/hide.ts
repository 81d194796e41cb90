/**
 * Gives an object internal fields that `Object.keys`, spreading and JSON leave out. Declare each with `!`. `#private`
 * fields would be neater, but bundlers that target ES2020 turn each read of one into a `WeakMap` lookup.
 */
export function hide(object: object, fields: Record<string, unknown>): void {
  // Defining a field with its first value lets V8 learn its type, which keeps reading it as fast as any other.
  for (const name in fields) Object.defineProperty(object, name, { value: fields[name], writable: true });
}
