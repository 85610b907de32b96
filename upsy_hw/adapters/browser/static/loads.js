// The renderer's pixels, dots and samples. A moving picture comes in chunks, a few ahead of its time.

import { report } from "./line.js";

const MAX_LOADS = 256;
const FIRST_CHUNKS = 2;
const CHUNKS_AHEAD = 4;

let loads = new Map();

class Load {
  constructor(description) {
    Object.assign(this, description);
    this.chunks = new Map();
    this.firstChunks = this.chunk_frames ? FIRST_CHUNKS : 1;
    const first = Array.from({ length: this.firstChunks }, (_, number) => this.request(number));
    this.whenReady = Promise.all(first).then(() => (this.isReady = true));
  }

  // A load that fails never settles. The session hears of it, and starts the page afresh.
  request(number) {
    this.chunks.set(number, null);
    return new Promise((resolve) =>
      fetch(`/load/${this.id}/${number}${location.search}`)
        .then((response) => (response.ok ? response.arrayBuffer() : Promise.reject()))
        .then((data) => resolve(this.chunks.has(number) && this.chunks.set(number, data)))
        .catch(() => loads.get(this.id) === this && report("failed")),
    );
  }

  // The chunk that has this frame, if it has come, and the frame's place in it.
  at(frame) {
    if (!this.chunk_frames) return [this.chunks.get(0), 0];
    const current = Math.floor(frame / this.chunk_frames);
    for (const number of this.chunks.keys()) {
      if (number >= this.firstChunks && number < current) this.chunks.delete(number);
    }
    for (let number = current; number <= current + CHUNKS_AHEAD; number++) {
      if (!this.chunks.has(number)) this.request(number);
    }
    return [this.chunks.get(current), frame % this.chunk_frames];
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
