// What the panels share: elements, controls and canvases.

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** Strings become text nodes, so a visitor's words are never read as HTML. */
export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** Leaves unchanged text alone, so that a screen reader does not announce it again. */
export function show(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** The value of the checked radio button in a group. */
export function chosen(id: string): number {
  return Number(byId(id).querySelector<HTMLInputElement>(':checked')?.value);
}

export function choose(id: string, value: number): void {
  byId(id)
    .querySelectorAll('input')
    .forEach((input) => (input.checked = Number(input.value) === value));
}

/** A colour of the style sheet, which depends on the visitor's theme. */
export function themed(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

export interface Surface {
  pen: CanvasRenderingContext2D;
  width: number;
  height: number;
}

/** Clears a canvas, and sets it up to be drawn on in CSS pixels at the screen's full resolution. */
export function surface(id: string): Surface {
  const canvas = byId<HTMLCanvasElement>(id);
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}

export function font(pixels: number, weight = 400): string {
  return `${weight} ${pixels}px ${getComputedStyle(document.body).fontFamily}`;
}

export function dot(pen: CanvasRenderingContext2D, x: number, y: number, radius: number): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

/** A canvas follows neither the layout nor the theme by itself. */
export function redrawWhenNeeded(draw: () => void): void {
  addEventListener('resize', draw);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
}

/** Treats a double click as one click. Otherwise the second click would hit whatever had moved under the pointer. */
export function ignoreRepeatedClicks(): void {
  const ignore = (event: MouseEvent): void => {
    if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener('click', ignore, { capture: true });
}
