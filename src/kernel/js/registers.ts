// 64-bit registers for the wide hashes. Each is two words, and is named by the index of its low one.
// Every hash keeps its state between pieces in the first eight words, as the WASM ones do at STATE.
import { carry, mulHigh, rotlHalf } from './integers';

export const registers = /* @__PURE__ */ new Int32Array(16);

export function assign(register: number, low: number, high: number): void {
  registers[register] = low;
  registers[register + 1] = high;
}

export function add(register: number, low: number, high: number): void {
  const sum = (registers[register] + low) | 0;
  registers[register] = sum;
  registers[register + 1] += high + carry(sum, low);
}

export function xor(register: number, low: number, high: number): void {
  registers[register] ^= low;
  registers[register + 1] ^= high;
}

export function multiply(register: number, low: number, high: number): void {
  const own = registers[register];
  registers[register] = Math.imul(own, low);
  registers[register + 1] = mulHigh(own, registers[register + 1], low, high);
}

/** Rotates left by 1 to 31 bits. */
export function rotate(register: number, bits: number): void {
  const low = registers[register];
  const high = registers[register + 1];
  registers[register] = rotlHalf(low, high, bits);
  registers[register + 1] = rotlHalf(high, low, bits);
}
