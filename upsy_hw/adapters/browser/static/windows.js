// The touch windows: a canvas each, with exactly the renderer's pixels.

import { report } from "./line.js";

const FRAME_MS = 1000 / 60;
const JITTER_FRAMES = 0.25;
const INDEX_BYTES = 16;

const painters = {
  // For each frame the number of its still, and then the stills as RGBA.
  pixels(context, load, chunk, place) {
    const { width, height } = context.canvas;
    const size = 4 * width * height;
    const start = INDEX_BYTES + size * new Uint8Array(chunk)[place];
    context.putImageData(new ImageData(new Uint8ClampedArray(chunk, start, size), width), 0, 0);
  },
  // For each frame and dot, the x and y of its top left pixel.
  dots(context, { count, side, colour, background }, chunk, place) {
    const corners = new Int16Array(chunk, 4 * count * place, 2 * count);
    fill(context, background);
    context.fillStyle = `rgb(${colour})`;
    for (let at = 0; at < corners.length; at += 2) context.fillRect(corners[at], corners[at + 1], side, side);
  },
};

function fill(context, colour) {
  context.fillStyle = `rgb(${colour})`;
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
}

export class TouchWindow {
  constructor(name, [width, height]) {
    this.name = name;
    this.canvas = Object.assign(document.createElement("canvas"), { width, height });
    this.canvas.dataset.screen = name;
    this.context = this.canvas.getContext("2d", { alpha: false });
  }

  // On whole device pixels, so that a picture of the same size is not resampled. Gives that size.
  place(box, { view, pxPerMm }) {
    const [left, top, width, height] = [box.x - view.x, box.y - view.y, box.width, box.height].map((mm) =>
      Math.round(mm * pxPerMm * devicePixelRatio),
    );
    for (const [name, px] of Object.entries({ left, top, width, height })) {
      this.canvas.style[name] = `${px / devicePixelRatio}px`;
    }
    this.canvas.style.imageRendering = width % this.canvas.width ? "auto" : "pixelated";
    return [width, height];
  }

  get isMoving() {
    return !!this.run?.load.chunk_frames;
  }

  // A picture that is there already runs on.
  show(load, frame, nowMs) {
    if (load && load.id === this.run?.load.id) return;
    this.run = load && { load, frame, startMs: nowMs, painted: -1, shown: 0 };
    if (!load) fill(this.context, [0, 0, 0]);
  }

  paint(nowMs) {
    const { run } = this;
    if (!run) return;
    const due = this.isMoving ? Math.floor((nowMs - run.startMs) / FRAME_MS + JITTER_FRAMES) : 0;
    const { step, chunk, place } = run.load.upTo(due);
    if (step <= run.painted) return;
    painters[run.load.kind](this.context, run.load, chunk, place);
    this.canvas.dataset.step = run.painted = step;
    run.shown++;
  }

  // Say once how a moving picture went, unless the one that comes next is the same.
  tally(nextId) {
    const { run } = this;
    if (!this.isMoving || run.isTallied || run.load.id === nextId) return;
    run.isTallied = true;
    const due = Math.max(run.painted + 1, Math.floor((performance.now() - run.startMs) / FRAME_MS));
    report("frames", { button: this.name, frame: run.frame, shown: run.shown, dropped: due - run.shown });
  }
}
