// The renderer's pixels, dots and samples. A moving picture comes in chunks, a few ahead of its time.

import { report } from "./line.js";

const MAX_LOADS = 256;
const FIRST_CHUNKS = 2;
const CHUNKS_AHEAD = 3;
const MAX_AWAITED = 2;

let loads = new Map();

class Load {
  constructor(description) {
    Object.assign(this, description);
    this.chunks = new Map();
    this.awaited = new Set();
    const first = Array.from({ length: this.chunk_frames ? FIRST_CHUNKS : 1 }, (_, number) => this.request(number));
    this.whenReady = Promise.all(first).then(() => (this.isReady = true));
  }

  // A load that fails never settles. The session hears of it, and starts the page afresh.
  request(number) {
    this.awaited.add(number);
    return new Promise((resolve) =>
      fetch(`/load/${this.id}/${number}${location.search}`)
        .then((response) => (response.ok ? response.arrayBuffer() : Promise.reject()))
        .then((data) => resolve(this.chunks.set(number, data)))
        .catch(() => loads.get(this.id) === this && report("failed"))
        .finally(() => this.awaited.delete(number)),
    );
  }

  // The latest frame up to this one that has come: its number, its chunk and its place in that.
  upTo(frame) {
    if (!this.chunk_frames) return { step: 0, chunk: this.chunks.get(0), place: 0 };
    const due = Math.floor(frame / this.chunk_frames);
    const latest = Math.max(...[...this.chunks.keys()].filter((number) => number <= due));
    for (const number of this.chunks.keys()) {
      if (number >= FIRST_CHUNKS && number < latest) this.chunks.delete(number);
    }
    // Few at a time, or a slow network would fall ever further behind.
    for (let number = due; number <= due + CHUNKS_AHEAD && this.awaited.size < MAX_AWAITED; number++) {
      if (!this.chunks.has(number) && !this.awaited.has(number)) this.request(number);
    }
    const place = Math.min(frame - latest * this.chunk_frames, this.chunk_frames - 1);
    return { step: latest * this.chunk_frames + place, chunk: this.chunks.get(latest), place };
  }
}

export function obtain(description) {
  const load = loads.get(description.id) ?? new Load(description);
  loads.delete(load.id);
  loads.set(load.id, load);
  if (loads.size > MAX_LOADS) loads.delete(loads.keys().next().value);
  return load;
}

// Forget all others. Resolves when these are ready.
export function keepOnly(descriptions) {
  const kept = descriptions.map(obtain);
  loads = new Map(kept.map((load) => [load.id, load]));
  return Promise.all(kept.map((load) => load.whenReady));
}
