import { HashRing, xxhash32 } from 'bitloom';
import { byId, chosen, element, percent, redrawWhenNeeded, show } from './page';
import { drawRing, KEYS } from './ring-picture';

/** There are no more nodes than colours that can be told apart. */
const PALETTE = ['#5560d8', '#e0a020', '#1fa08c', '#c95ba8', '#e2602c', '#3ba7dd', '#7fae2e', '#8d7f73'];
const NAMES = ['oslo', 'lima', 'tokyo', 'cairo', 'paris', 'quito', 'delhi', 'perth', 'dakar'];
const FIRST_NODES = 4;

const colours = new Map(NAMES.slice(0, FIRST_NODES).map((name, i) => [name, PALETTE[i]]));
/** The nodes before the last change, and that change. */
let earlier = NAMES.slice(0, FIRST_NODES - 1);
let change = { method: 'add', node: NAMES[FIRST_NODES - 1] };

function fractionMoved(before: string[], after: string[]): number {
  return KEYS.filter((_, i) => before[i] !== after[i]).length / KEYS.length;
}

function ownersByModulo(nodes: string[]): string[] {
  return KEYS.map((key) => nodes[xxhash32(key) % nodes.length]);
}

function nodeRow(node: string, share: number, largest: number): HTMLElement {
  const bar = element('div', 'bar');
  bar.style.width = `${(100 * share) / largest}%`;
  bar.style.setProperty('--colour', colours.get(node) as string);
  const remove = element('button', '', '×');
  remove.setAttribute('aria-label', `Remove ${node}`);
  remove.onclick = () => apply('remove', node, () => colours.delete(node));
  const cells = [
    element('span', 'name', node),
    element('div', 'track', bar),
    element('span', 'number', percent(share)),
  ];
  return element('li', '', ...cells, remove);
}

function render(): void {
  const virtualNodes = chosen('virtual-nodes');
  const nodes = [...colours.keys()];
  const [before, ring] = [earlier, nodes].map((names) => new HashRing(names, { virtualNodes }));
  const shares = ring.shares();
  const largest = Math.max(...shares.values());
  byId('nodes').replaceChildren(...Array.from(shares, ([node, share]) => nodeRow(node, share, largest)));
  byId<HTMLInputElement>('node-name').placeholder = NAMES.find((name) => !colours.has(name)) as string;
  show('moved', percent(fractionMoved(before.getMany(KEYS), ring.getMany(KEYS))));
  show('moved-by-modulo', percent(fractionMoved(ownersByModulo(earlier), ownersByModulo(nodes))));
  show(
    'ring-code',
    `const ring = new HashRing(${JSON.stringify(earlier).replace(
      /","/g,
      '", "'
    )}, { virtualNodes: ${virtualNodes} });\n` +
      `ring.${change.method}(${JSON.stringify(change.node)});\n` +
      `ring.get("${KEYS[42]}"); // ${JSON.stringify(ring.get(KEYS[42]))}`
  );
  drawRing(before, ring, colours);
}

function describeChange(): void {
  const { method, node } = change;
  show('ring-note', method === 'add' ? `The large dots moved to ${node}.` : `The large dots were on ${node}.`);
}

function apply(method: string, node: string, edit: () => void): void {
  earlier = [...colours.keys()];
  change = { method, node };
  edit();
  describeChange();
  render();
}

function addNode(input: HTMLInputElement): void {
  const node = input.value.trim() || input.placeholder;
  const colour = PALETTE.find((candidate) => ![...colours.values()].includes(candidate));
  if (colours.has(node)) return show('ring-note', `${node} is on the ring already.`);
  if (!colour) return show('ring-note', 'This page has run out of colours. Remove a node first.');
  input.value = '';
  apply('add', node, () => colours.set(node, colour));
}

export function startRingPanel(): void {
  byId('add-node').onsubmit = (event) => {
    event.preventDefault();
    addNode(byId('node-name'));
  };
  byId('virtual-nodes').onchange = render;
  redrawWhenNeeded(render);
  describeChange();
  render();
}
