// What a probe does to a key's cells. AssemblyScript compiles this file too.

export const TEST = 0;
export const ADD = 1;
/** Only counters can do this. */
export const DELETE = 2;
