// Argument checks. Each error names the argument and the value received.

/** A value as an error message shows it. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === 'bigint') return `${value}n`;
  if (Object(value) !== value) return String(value);
  return Object.prototype.toString.call(value);
}

export function typeError(name: string, expected: string, value: unknown): TypeError {
  return new TypeError(`${name} must be ${expected}, got ${describe(value)}`);
}

export function rangeError(name: string, expected: string, value: unknown): RangeError {
  return new RangeError(`${name} must be ${expected}, got ${describe(value)}`);
}

/** A RangeError for a number that is not allowed, and a TypeError for anything else. */
export function numberError(name: string, expected: string, value: unknown): Error {
  return (typeof value === 'number' ? rangeError : typeError)(name, expected, value);
}

export function checkInteger(name: string, value: unknown, min: number, max: number): number {
  if (Number.isInteger(value) && (value as number) >= min && (value as number) <= max) return value as number;
  throw numberError(name, `an integer from ${min} to ${max}`, value);
}

export function checkBoolean(name: string, value: unknown): boolean {
  if (typeof value === 'boolean') return value;
  throw typeError(name, 'a boolean', value);
}

export function checkSeed(seed: unknown): number {
  return checkInteger('seed', seed, 0, 0xffffffff);
}

export function checkRate(name: string, value: unknown): number {
  if (typeof value === 'number' && value > 0 && value < 1) return value;
  throw numberError(name, 'a number above 0 and below 1', value);
}

export function checkChoice<Choice extends string>(name: string, choices: readonly Choice[], value: unknown): Choice {
  if (choices.includes(value as Choice)) return value as Choice;
  throw (typeof value === 'string' ? rangeError : typeError)(name, `one of ${choices.join(', ')}`, value);
}

/** Refuses unknown names, since a misspelt option would silently leave its default in force. */
export function checkOptions<T extends object>(options: T, names: readonly string[]): T {
  if (typeof options !== 'object' || options === null) {
    throw typeError('options', `an object { ${names.join(', ')} }`, options);
  }
  for (const name in options) {
    if (!names.includes(name)) throw typeError('an option', `one of ${names.join(', ')}`, name);
  }
  return options;
}

/** The name of a typed array's class. Unlike `instanceof`, this works across realms such as Jest's. */
export function typedArrayName(value: unknown): string | undefined {
  return ArrayBuffer.isView(value) ? (value as Uint8Array)[Symbol.toStringTag] : undefined;
}

export function isBytes(value: unknown): value is Uint8Array {
  return value instanceof Uint8Array || typedArrayName(value) === 'Uint8Array';
}

/** Accepts a Uint8Array, as from `fs`, or an ArrayBuffer, as from `fetch`. It does not copy. */
export function checkBytes(name: string, value: unknown): Uint8Array {
  if (isBytes(value)) return value;
  if (describe(value) === '[object ArrayBuffer]') return new Uint8Array(value as ArrayBuffer);
  throw typeError(name, 'a Uint8Array or an ArrayBuffer', value);
}

/** Anything that `for…of` takes, except a string: that is one value, not a list of characters. */
export function isIterable(value: unknown): value is Iterable<unknown> {
  return typeof value === 'object' && value !== null && Symbol.iterator in value;
}
