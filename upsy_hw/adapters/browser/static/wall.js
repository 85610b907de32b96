// A rig's front wall as SVG, in millimetres. The subject's page and the dashboard both draw it.

export const MARGIN_MM = 8;

export function svg(tag, attributes, parent) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  parent?.append(element);
  return element;
}

const named = (parts) => Object.entries(parts ?? {}).map(([name, part]) => ({ name, ...part }));
const around = ([x, up], width, height) => ({ x: x - width / 2, y: -up - height / 2, width, height });

// How far apart two boxes are. Below 0, they overlap.
export function gapBetween(a, b) {
  const across = Math.max(a.x - b.x - b.width, b.x - a.x - a.width);
  return Math.max(across, a.y - b.y - b.height, b.y - a.y - a.height);
}

export const sizeOf = ({ columns, rows, pitch }) => [columns, rows].map((count) => (count + 0.5) * pitch);

// Where each part goes.
export function arrange(wall) {
  const panels = named(wall.panels).map((panel) => ({ ...panel, box: around(panel.at, ...sizeOf(panel)) }));
  const screens = named(wall.screens).map((part) => ({ ...part, box: around(part.at, ...part.size) }));

  // A display is often smaller than the wall, so a button grows into the room around it.
  const buttons = named(wall.buttons).map((button, _, all) => {
    const [x, up] = button.at;
    const room = Math.min(
      ...all.map(({ name, at }) => (name === button.name ? Infinity : Math.hypot(at[0] - x, at[1] - up) / 2)),
      ...[...panels, ...screens].map(({ box }) => gapBetween(box, around(button.at, 0, 0))),
    );
    const r = Math.max(button.diameter / 2, Math.min(button.diameter * (wall.zoom ?? 1), 0.85 * room));
    const reach = Math.max(r, Math.min(room, 1.5 * r));
    return { ...button, r, reach, box: around(button.at, 2 * r, 2 * r) };
  });

  const parts = [...panels, ...screens, ...buttons];
  const boxes = parts.length ? parts.map((part) => part.box) : [around([0, 0], 0, 0)];
  const x = Math.min(...boxes.map((box) => box.x)) - MARGIN_MM;
  const y = Math.min(...boxes.map((box) => box.y)) - MARGIN_MM;
  const width = Math.max(...boxes.map((box) => box.x + box.width)) + MARGIN_MM - x;
  const height = Math.max(...boxes.map((box) => box.y + box.height)) + MARGIN_MM - y;
  return { panels, screens, buttons, box: { x, y, width, height } };
}

export class Wall {
  constructor(wall) {
    const { panels, screens, buttons, box } = arrange(wall);
    this.element = svg("svg", { class: "wall" });
    this.lights = new Map();
    this.buttons = new Map();
    for (const panel of panels) this.addPanel(panel);
    for (const screen of screens) svg("rect", { class: "window", ...screen.box }, this.element);
    for (const button of buttons) this.addButton(button);
    this.view(box);
  }

  view({ x, y, width, height }) {
    this.element.setAttribute("viewBox", [x, y, width, height].join(" "));
  }

  addPanel({ name, rows, columns, pitch, box }) {
    const group = svg("g", { "data-panel": name }, this.element);
    svg("rect", { class: "plate", ...box, rx: pitch / 2 }, group);
    const lights = Array.from({ length: rows * columns }, (_, index) => {
      const cx = box.x + ((index % columns) + 0.75) * pitch;
      const cy = box.y + (Math.floor(index / columns) + 0.75) * pitch;
      return svg("circle", { class: "light", cx, cy, r: 0.38 * pitch }, group);
    });
    this.lights.set(name, lights);
  }

  addButton({ name, at: [x, up], r, reach }) {
    const place = { transform: `translate(${x} ${-up})`, "font-size": 0.8 * r };
    const role = { role: "button", "aria-label": name, "data-button": name };
    const group = svg("g", { class: "button", ...place, ...role }, this.element);
    svg("circle", { class: "reach", r: reach }, group);
    svg("circle", { class: "lamp", r }, group);
    this.buttons.set(name, group);
  }

  show(panels, lit) {
    for (const [name, lights] of this.lights) {
      lights.forEach((light, index) => light.classList.toggle("on", !!panels[name]?.[index]));
    }
    this.light(lit);
  }

  light(lit) {
    for (const [name, button] of this.buttons) button.classList.toggle("lit", lit.includes(name));
  }
}
