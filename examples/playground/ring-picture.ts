import { HashRing, xxhash32 } from 'bitloom';
import { whole } from './format';
import { KEYS } from './moves';
import { dot, font, surface, themed } from './page';

/** As fractions of the picture's radius. */
const RIM = 0.9;
const MOVED_RIM = 0.985;
const KEYS_FROM = 0.46;
const KEYS_TO = 0.82;

/** Clockwise from the top. */
const angleOf = (position: number): number => (position / 2 ** 32 - 0.25) * 2 * Math.PI;

/** A key's distance from the centre means nothing: it only spreads the dots evenly over their band. */
function distanceOf(key: string): number {
  return Math.sqrt(KEYS_FROM ** 2 + (KEYS_TO ** 2 - KEYS_FROM ** 2) * (xxhash32(key, 1) / 2 ** 32));
}

/** Marks what has moved since `before`, if there has been a change. */
export function drawRing(ring: HashRing, colours: Map<string, string>, before?: HashRing): void {
  const { pen, width } = surface('circle');
  const radius = width / 2;
  const unowned = themed('rule');
  const colourOf = (node?: string): string => (node && colours.get(node)) ?? unowned;
  pen.translate(radius, radius);

  function arc(distance: number, start: number, end: number, colour: string): void {
    pen.strokeStyle = colour;
    pen.beginPath();
    pen.arc(0, 0, distance * radius, angleOf(start), angleOf(end + 1));
    pen.stroke();
  }

  pen.lineWidth = 0.08 * radius;
  arc(RIM, 0, 2 ** 32, unowned);
  // Against an empty ring, every arc has changed its owner.
  for (const { start, end, to } of new HashRing().diff(ring)) arc(RIM, start, end, colourOf(to));
  pen.lineWidth = 0.02 * radius;
  const ink = themed('ink');
  for (const { start, end } of before?.diff(ring) ?? []) arc(MOVED_RIM, start, end, ink);

  let moved = 0;
  for (const key of KEYS) {
    const hasMoved = before !== undefined && before.get(key) !== ring.get(key);
    const [angle, distance] = [angleOf(ring.position(key)), distanceOf(key) * radius];
    pen.fillStyle = colourOf(ring.get(key));
    pen.globalAlpha = hasMoved ? 1 : 0.6;
    dot(pen, Math.cos(angle) * distance, Math.sin(angle) * distance, radius * (hasMoved ? 0.018 : 0.009));
    moved += Number(hasMoved);
  }

  pen.globalAlpha = 1;
  pen.textAlign = 'center';
  pen.fillStyle = ink;
  pen.font = font(radius * 0.22, 650);
  pen.fillText(whole(before ? moved : KEYS.length), 0, radius * 0.03);
  pen.fillStyle = themed('muted');
  pen.font = font(Math.max(11, radius * 0.062));
  pen.fillText(before ? `of ${whole(KEYS.length)} keys moved` : 'keys', 0, radius * 0.15);
}
