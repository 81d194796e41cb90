// The README's chart: the time to look up a key, by interface, beside the fastest peer.
import { loadFigures } from './figures';

const PEER = 'bloomfilter 1.1.0';
const OUR_COLOUR = '#0b7285';
const PEER_COLOUR = '#adb5bd';

const WIDTH = 760;
const BARS_LEFT = 190;
const BARS_WIDTH = 450;
const BAR_STEP = 22;
const GROUP_GAP = 34;

/** A heading, the end of its cases' names, and the methods to show. */
const GROUPS: [string, string, string[]][] = [
  ['60-byte URLs, 1M in the filter', '60-byte URLs, 1M keys at 0.01', ['has', 'hasMany', 'hasLines']],
  ['10-byte strings, 1M in the filter', '10-byte strings, 1M keys at 0.01', ['has', 'hasMany', 'hasLines']],
  ['10-byte strings, 400M in the filter', '10-byte strings, 400M keys at 0.01', ['has', 'hasMany']],
  ['Integers, 1M in the filter', 'integers, 1M keys at 0.01', ['hasMany']],
];

interface Bar {
  label: string;
  nanoseconds: number;
  /** The peer's own bar has none. */
  speedUp?: number;
}

function barsOf(input: string, methods: string[]): Bar[] | undefined {
  const bars: Bar[] = [];
  for (const method of methods) {
    const figures = loadFigures('bloom', `${method} hits, ${input}`);
    if (!figures) return undefined;
    if (bars.length === 0) bars.push({ label: PEER, nanoseconds: figures[PEER] });
    bars.push({ label: `bitloom ${method}`, nanoseconds: figures.wasm, speedUp: figures[PEER] / figures.wasm });
  }
  return bars;
}

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${x}" y="${y}" ${attributes}>${content}</text>`;
}

function drawBar({ label, nanoseconds, speedUp }: Bar, y: number, scale: number): string[] {
  const width = Math.round(nanoseconds * scale);
  const ratio = speedUp ? `<tspan dx="8" font-weight="700" fill="${OUR_COLOUR}">${speedUp.toFixed(1)}×</tspan>` : '';
  return [
    text(BARS_LEFT - 10, y, label, 'text-anchor="end"'),
    `<rect x="${BARS_LEFT}" y="${y - 13}" width="${width}" height="16" rx="2" fill="${
      speedUp ? OUR_COLOUR : PEER_COLOUR
    }"/>`,
    text(BARS_LEFT + width + 8, y, `${Math.round(nanoseconds)} ns${ratio}`),
  ];
}

/** Gives nothing unless all its cases have run. */
export function drawChart(): string | undefined {
  const groups = GROUPS.map(([heading, input, methods]) => ({ heading, bars: barsOf(input, methods) ?? [] }));
  if (groups.some(({ bars }) => bars.length === 0)) return undefined;
  const scale = BARS_WIDTH / Math.max(...groups.flatMap(({ bars }) => bars.map((bar) => bar.nanoseconds)));
  const shapes = [
    text(24, 34, 'Time to look up a key in a Bloom filter (shorter is faster)', 'font-size="16" font-weight="700"'),
  ];
  let y = 34;
  for (const { heading, bars } of groups) {
    shapes.push(text(24, (y += GROUP_GAP), heading, 'font-weight="700"'));
    for (const bar of bars) shapes.push(...drawBar(bar, (y += BAR_STEP), scale));
  }
  const font = 'font-family="system-ui, sans-serif" font-size="13" fill="#212529"';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 24}" viewBox="0 0 ${WIDTH} ${
      y + 24
    }" ${font}>`,
    '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
    ...shapes,
    '</svg>\n',
  ].join('\n');
}
