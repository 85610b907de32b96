// The two small charts of a session's card. Both run from 0% to 100% correct.

import { svg } from "./wall.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [32, 155, 8, 62];
const WINDOW = 20;
const across = (share) => LEFT + share * (RIGHT - LEFT);
const up = (share) => BOTTOM - share * (BOTTOM - TOP);

function plot(chart, points, [first, last]) {
  const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, chart).append(text);
  chart.replaceChildren();
  for (const share of [0, 0.5, 1]) {
    svg("line", { x1: LEFT, x2: RIGHT, y1: up(share), y2: up(share) }, chart);
    label(`${100 * share}%`, LEFT - 4, up(share) + 3, "end");
  }
  label(first, LEFT, BOTTOM + 13, "start");
  label(last, RIGHT, BOTTOM + 13, "end");
  svg("polyline", { points: points.map(([x, y]) => `${across(x)},${up(y)}`).join(" ") }, chart);
}

export function drawRunning(chart, recent, items) {
  const span = Math.max(recent.length, WINDOW);
  const points = recent.map((_, index) => {
    const window = recent.slice(Math.max(0, index + 1 - WINDOW), index + 1);
    return [index / (span - 1), window.filter(Boolean).length / window.length];
  });
  const before = items - recent.length;
  plot(chart, points, [`item ${before + 1}`, `${before + span}`]);
}

export function drawCurve(chart, bins) {
  const points = bins.flatMap(({ items, correct }, index) =>
    items ? [[(index + 0.5) / bins.length, correct / items]] : [],
  );
  plot(chart, points, ["easy", "hard"]);
  for (const [x, y] of points) svg("circle", { cx: across(x), cy: up(y), r: 3 }, chart);
}
