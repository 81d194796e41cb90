import { HashRing } from 'bitloom';
import { percent, quoted, whole } from './format';
import { describeMoves, KEYS, movedByModulo, movedOnRing } from './moves';
import { byId, choose, chosen, element, redrawWhenNeeded, show } from './page';
import { keepForReturn } from './returning';
import { drawRing } from './ring-picture';

/** There are no more nodes than colours that can be told apart. */
const PALETTE = ['#5560d8', '#e0a020', '#1fa08c', '#c95ba8', '#e2602c', '#3ba7dd', '#7fae2e', '#8d7f73'];
const FIRST_NODES = ['oslo', 'lima', 'tokyo', 'cairo'];
const SHOWN_KEY = KEYS[42];

interface Setup {
  nodes: string[];
  virtualNodes: number;
}

/** The visitor's last action. Without an `edit`, it changed the number of points. */
interface Change {
  before: Setup;
  edit?: { method: 'add' | 'remove'; node: string };
}

const nameInput = byId<HTMLInputElement>('node-name');

let colours = new Map(FIRST_NODES.map((name, i) => [name, PALETTE[i]]));
let change: Change | undefined;
let setup: Setup;

const readSetup = (): Setup => ({ nodes: [...colours.keys()], virtualNodes: chosen('virtual-nodes') });
const ringOf = ({ nodes, virtualNodes }: Setup): HashRing => new HashRing(nodes, { virtualNodes });

function nodeRow(node: string, share: number, largest: number): HTMLElement {
  const bar = element('div', 'bar');
  bar.style.width = `${(100 * share) / largest}%`;
  bar.style.setProperty('--colour', colours.get(node) as string);
  const remove = element('button', '', '×');
  remove.setAttribute('aria-label', `Remove ${node}`);
  remove.onclick = () => removeNode(node);
  const cells = [
    element('span', 'name', node),
    element('div', 'track', bar),
    element('span', 'number', percent(share)),
  ];
  return element('li', '', ...cells, remove);
}

function codeFor(ring: HashRing): string {
  const { nodes, virtualNodes } = change?.edit ? change.before : setup;
  const names = nodes.map((node) => JSON.stringify(node)).join(', ');
  const lines = [`const ring = new HashRing([${names}], { virtualNodes: ${virtualNodes} });`];
  if (change?.edit) lines.push(`ring.${change.edit.method}(${JSON.stringify(change.edit.node)});`);
  lines.push(`ring.get("${SHOWN_KEY}"); // ${JSON.stringify(ring.get(SHOWN_KEY))}`);
  return lines.join('\n');
}

function showChange({ before, edit }: Change, ring: HashRing): void {
  const earlier = ringOf(before);
  const moved = movedOnRing(earlier, ring);
  const action = edit
    ? `${edit.method === 'add' ? 'Adding' : 'Removing'} ${edit.node}`
    : `Going from ${whole(before.virtualNodes)} to ${whole(setup.virtualNodes)} points for each node`;
  // A change of points moves keys between every pair of nodes, which is too many to list.
  const routes = edit && moved > 0 ? `: ${describeMoves(earlier, ring).join(', ')}` : '';
  show('ring-note', `${action} moved ${whole(moved)} of ${whole(KEYS.length)} keys${routes}.`);
  show('moved', percent(moved / KEYS.length));
  show('moved-by-modulo', edit ? percent(movedByModulo(before.nodes, setup.nodes) / KEYS.length) : '–');
}

function draw(): void {
  drawRing(ringOf(setup), colours, change && ringOf(change.before));
}

function render(): void {
  const ring = ringOf(setup);
  const shares = ring.shares();
  const largest = Math.max(...shares.values());
  byId('nodes').replaceChildren(...setup.nodes.map((node) => nodeRow(node, shares.get(node) ?? 0, largest)));
  show('name-problem', '');
  show('ring-code', codeFor(ring));
  if (change) showChange(change, ring);
  draw();
}

/** Call it once `colours` or the chosen number of points has changed. */
function recordChange(edit?: Change['edit']): void {
  change = { before: setup, edit };
  setup = readSetup();
  render();
}

function removeNode(node: string): void {
  const row = setup.nodes.indexOf(node);
  colours.delete(node);
  recordChange({ method: 'remove', node });
  // The button that had the focus is gone.
  const buttons = byId('nodes').querySelectorAll('button');
  (buttons[row] ?? buttons[row - 1] ?? nameInput).focus();
}

function problemWith(node: string): string | undefined {
  if (!node) return 'Type a name first.';
  if (colours.has(node)) return `${quoted(node)} is on the ring already.`;
  if (colours.size === PALETTE.length) return 'This page has run out of colours. Remove a node first.';
  try {
    ringOf(setup).add(node);
    return undefined;
  } catch (error) {
    return `The ring refused that name: ${(error as Error).message}.`;
  }
}

function addNode(node: string): void {
  const problem = problemWith(node);
  if (problem) return show('name-problem', problem);
  const taken = [...colours.values()];
  colours.set(node, PALETTE.filter((colour) => !taken.includes(colour))[0]);
  nameInput.value = '';
  recordChange({ method: 'add', node });
}

export function startRingPanel(): void {
  const earlier = keepForReturn('ring', () => ({ colours: [...colours], virtualNodes: setup.virtualNodes, change }));
  if (earlier) {
    colours = new Map(earlier.colours);
    choose('virtual-nodes', earlier.virtualNodes);
    change = earlier.change;
  }
  setup = readSetup();

  byId('add-node').onsubmit = (event) => {
    event.preventDefault();
    addNode(nameInput.value.trim());
  };
  byId('virtual-nodes').onchange = () => recordChange();
  redrawWhenNeeded(draw);
  render();
}
