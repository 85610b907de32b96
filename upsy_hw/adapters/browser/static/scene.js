// What the subject has before it: the wall, its touch windows and the wheel.

import { fit } from "./fit.js";
import { report } from "./line.js";
import { obtain } from "./loads.js";
import { Wall, svg } from "./wall.js";
import { TouchWindow } from "./windows.js";

const DARK = { panels: {}, lit: [], pictures: {} };
const PATCH_MM = 9;

const main = document.querySelector("main");
const patch = document.querySelector("#patch");
const wheel = document.querySelector("#wheel");
let frameMs = 1000 / 60;

export class Scene {
  constructor(layout) {
    this.layout = layout;
    this.windows = Object.entries(layout.windows).map(([name, size]) => new TouchWindow(name, size));
    this.shown = DARK;
    this.lit = [];
    this.turns = 0;
    patch.hidden = !layout.patch;
    patch.classList.remove("on");
    wheel.hidden = !layout.wheel;
    this.resize();
  }

  resize() {
    const { labels, sensors } = this.layout;
    this.fitted = fit(this.layout.wall, this.layout.display_mm);
    const { wall, view, box, screens, pxPerMm, scale } = this.fitted;
    this.wall = new Wall(wall);
    this.wall.view(view);
    for (const [name, button] of this.wall.buttons) {
      const [text, kind] = labels[name];
      svg("text", { class: kind }, button).textContent = text;
      button.classList.toggle("sensor", sensors.includes(name));
    }
    main.replaceChildren(this.wall.element, ...this.windows.map((each) => each.canvas));
    const boxOf = (each) => screens.find(({ name }) => name === each.name).box;
    const sizes = this.windows.map((each) => [each.name, each.place(boxOf(each), this.fitted)]);
    document.body.style.setProperty("--wall-top", `${(box.y - view.y) * pxPerMm}px`);
    document.body.style.setProperty("--patch", `${PATCH_MM * pxPerMm}px`);
    this.size = { px_per_mm: pxPerMm * devicePixelRatio, scale, zoom: wall.zoom, windows_px: Object.fromEntries(sizes) };
    this.isSizeTold = false;
    this.drawLights();
  }

  // The frame is drawn once its pictures are here, unless another has replaced it by then.
  show(order) {
    const loads = this.windows.map(({ name }) => order.pictures[name] && obtain(order.pictures[name]));
    this.windows.forEach((each, index) => each.tally(loads[index]?.id));
    this.coming = { order, loads };
    this.animate();
  }

  darken() {
    this.coming = null;
    for (const each of this.windows) {
      each.tally();
      each.show();
    }
    [this.shown, this.lit] = [DARK, []];
    this.drawLights();
  }

  animate() {
    this.request ??= requestAnimationFrame((nowMs) => {
      this.request = null;
      this.draw(nowMs);
      if (this.coming || this.windows.some((each) => each.isMoving)) this.animate();
    });
  }

  // The change is painted in the frame that this callback opens, and shows within one more.
  draw(nowMs) {
    const { order, loads } = this.coming?.loads.every((load) => !load || load.isReady) ? this.coming : {};
    if (order) this.windows.forEach((each, index) => each.show(loads[index], order.frame, nowMs));
    for (const each of this.windows) each.paint(nowMs);
    if (!order) return;
    if (order.frame > this.latestFrame) patch.classList.toggle("on");
    this.latestFrame = order.frame;
    [this.coming, this.shown, this.lit] = [null, order, order.lit];
    this.drawLights();
    report("onset", { frame: order.frame, uncertainty_ms: frameMs });
    if (!this.isSizeTold) report("sized", { size: this.size });
    this.isSizeTold = true;
  }

  drawLights() {
    this.wall.show(this.shown.panels, this.lit);
    this.wall.element.dataset.frame = this.shown.frame;
  }

  // It differs whenever there is something new to answer. Lamps that only light again are not.
  get content() {
    const { item, panels, pictures } = this.shown;
    return JSON.stringify([item, panels, pictures]);
  }

  press(button) {
    if (this.lit.includes(button)) this.wall.light((this.lit = []));
  }

  turn(turns) {
    wheel.style.setProperty("--turns", (this.turns += turns));
  }

  // From a place on the page, in shares of it, to the rig's x and height.
  onWall([across, down]) {
    const { x, y, width, height } = this.fitted.view;
    return [x + across * width, -y - down * height].map((mm) => +mm.toFixed(1));
  }
}

export async function measureFrames() {
  const stamps = [];
  while (stamps.length < 22) stamps.push(await new Promise(requestAnimationFrame));
  const intervals = stamps.slice(1).map((stamp, index) => stamp - stamps[index]);
  frameMs = intervals.sort((a, b) => a - b)[10];
}
