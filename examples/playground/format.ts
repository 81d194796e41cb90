// Numbers and names as the page writes them.

export function whole(value: number): string {
  return value.toLocaleString('en', { maximumFractionDigits: 0 });
}

export function percent(fraction: number): string {
  return fraction.toLocaleString('en', { style: 'percent', maximumSignificantDigits: 2 });
}

export function times(ratio: number): string {
  return `${ratio.toLocaleString('en', { maximumFractionDigits: 2 })}×`;
}

export function size(bytes: number): string {
  return bytes < 999_500 ? `${(bytes / 1e3).toPrecision(3)} kB` : `${(bytes / 1e6).toPrecision(3)} MB`;
}

export function quoted(text: string): string {
  return `“${text}”`;
}
