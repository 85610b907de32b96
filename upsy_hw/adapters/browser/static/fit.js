// How large the wall is on this display, and where.

import { MARGIN_MM, arrange, gapBetween } from "./wall.js";

const CSS_PX_PER_MM = 96 / 25.4;
const EASY_PITCH_PX = 28;
const MAX_ZOOM = 4;
const ZOOM_STEP = 0.02;
const HEIGHT_SHARE = 0.72; // The rest is for the reward's sign above, and the wheel below.

// `displayMm` is the real length of the display's longer side, if that is known.
export function fit(wall, displayMm) {
  const sides = document.fullscreenElement ? [innerWidth, innerHeight] : [screen.width, screen.height];
  const truePxPerMm = displayMm && Math.max(...sides) / displayMm;
  const zoom = displayMm || Object.keys(wall.screens).length ? 1 : legibleZoom(wall);
  const { box, screens } = arrange(wall, zoom);
  const pxPerMm = displayMm ? trueScaleOf(box, truePxPerMm) : scaleOf(box);
  const [width, height] = [innerWidth / pxPerMm, innerHeight / pxPerMm];
  const view = { x: box.x + (box.width - width) / 2, y: box.y + (box.height - height) / 2, width, height };
  return { zoom, pxPerMm, view, box, screens, scale: displayMm ? pxPerMm / truePxPerMm : null };
}

function scaleOf({ width, height }) {
  return Math.min(CSS_PX_PER_MM, innerWidth / width, (HEIGHT_SHARE * innerHeight) / height);
}

// It gives up the margins before the true size, and that only if a part would be out of sight.
function trueScaleOf({ width, height }, truePxPerMm) {
  return Math.min(truePxPerMm, innerWidth / (width - 2 * MARGIN_MM), innerHeight / (height - 2 * MARGIN_MM));
}

// On a small display, panels grow into the bare wall between them until their lights are easy to see.
function legibleZoom(wall) {
  let best = { zoom: 1, pitchPx: 0 };
  for (let zoom = 1; zoom <= MAX_ZOOM && best.pitchPx < EASY_PITCH_PX; zoom += ZOOM_STEP) {
    const { panels, buttons, box } = arrange(wall, zoom);
    const isCrowded = (panel) =>
      [...panels, ...buttons].some((part) => part !== panel && gapBetween(part.box, panel.box) < panel.pitch / 2);
    if (panels.some(isCrowded)) break;
    const pitchPx = scaleOf(box) * Math.min(...panels.map((panel) => panel.pitch));
    if (pitchPx > best.pitchPx) best = { zoom, pitchPx };
  }
  return best.zoom;
}
