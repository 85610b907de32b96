// How large the wall is on this display, and where.

import { MARGIN_MM, arrange, gapBetween, sizeOf } from "./wall.js";

const CSS_PX_PER_MM = 96 / 25.4;
const HEIGHT_SHARE = 0.72; // The rest is for the reward's sign above, and the wheel below.
const EASY_PITCH_PX = 26;
const LEAST_PITCH_PX = 18;
const FINGER_PX = 64;
const LEAST_GAP_MM = 6;
const MAX_ZOOM = 4;
const ZOOM_STEP = 0.02;

const changed = (parts, change) =>
  Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, { ...part, ...change(part) }]));

// `displayMm` is the real length of the display's longer side, if that is known.
export function fit(rigWall, displayMm) {
  const sides = document.fullscreenElement ? [innerWidth, innerHeight] : [screen.width, screen.height];
  const truePxPerMm = displayMm && Math.max(...sides) / displayMm;
  const wall = displayMm || Object.keys(rigWall.screens).length ? rigWall : spreadButtons(legible(rigWall));
  const { box, screens } = arrange(wall);
  const pxPerMm = displayMm ? trueScaleOf(box, truePxPerMm) : scaleOf(box);
  const [width, height] = [innerWidth / pxPerMm, innerHeight / pxPerMm];
  const view = { x: box.x + (box.width - width) / 2, y: box.y + (box.height - height) / 2, width, height };
  return { wall, pxPerMm, view, box, screens, scale: displayMm ? pxPerMm / truePxPerMm : null };
}

function scaleOf({ width, height }) {
  return Math.min(CSS_PX_PER_MM, innerWidth / width, (HEIGHT_SHARE * innerHeight) / height);
}

// It gives up the margins before the true size, and that only if a part would be out of sight.
function trueScaleOf({ width, height }, truePxPerMm) {
  return Math.min(truePxPerMm, innerWidth / (width - 2 * MARGIN_MM), innerHeight / (height - 2 * MARGIN_MM));
}

// On a small display, panels grow into the bare wall between them until their lights are easy to
// see. If that is not enough, every second one moves up a row.
function legible(wall) {
  let best = { wall, pitchPx: 0 };
  for (const staggers of [false, true]) {
    if (best.pitchPx >= LEAST_PITCH_PX) break;
    for (let zoom = 1; zoom <= MAX_ZOOM && best.pitchPx < EASY_PITCH_PX; zoom += ZOOM_STEP) {
      const tried = enlarged(wall, zoom, staggers);
      const { panels, buttons, box } = arrange(tried);
      const isCrowded = (panel) =>
        panels.some((other) => other !== panel && gapBetween(other.box, panel.box) < panel.pitch) ||
        buttons.some((button) => gapBetween(button.box, panel.box) < LEAST_GAP_MM);
      if (panels.some(isCrowded)) break;
      const pitchPx = scaleOf(box) * Math.min(...panels.map((panel) => panel.pitch));
      if (pitchPx > best.pitchPx) best = { wall: tried, pitchPx };
    }
  }
  return best.wall;
}

// Upwards from their lower edges, so that each stays above its button.
function enlarged(wall, zoom, staggers) {
  const leftToRight = Object.values(wall.panels).sort((a, b) => a.at[0] - b.at[0]);
  const panels = changed(wall.panels, (panel) => {
    const height = sizeOf(panel)[1];
    const lift = staggers && leftToRight.indexOf(panel) % 2 ? (height + 1.1 * panel.pitch) * zoom : 0;
    return { pitch: panel.pitch * zoom, at: [panel.at[0], panel.at[1] + (height * (zoom - 1)) / 2 + lift] };
  });
  return { ...wall, panels, zoom };
}

// Buttons that are too close for a finger move apart, as far as the page's width allows.
function spreadButtons(wall) {
  const xs = [...new Set(Object.values(wall.buttons).map(({ at }) => at[0]))].sort((a, b) => a - b);
  if (xs.length < 2) return wall;
  const closest = Math.min(...xs.slice(1).map((x, index) => x - xs[index]));
  const pxPerMm = scaleOf(arrange(wall).box);
  const widest = (innerWidth / pxPerMm - 2 * MARGIN_MM) / (xs.at(-1) - xs[0] + closest);
  const factor = Math.max(1, Math.min(FINGER_PX / pxPerMm / closest, widest));
  const middle = (xs[0] + xs.at(-1)) / 2;
  return { ...wall, buttons: changed(wall.buttons, ({ at: [x, up] }) => ({ at: [middle + (x - middle) * factor, up] })) };
}
