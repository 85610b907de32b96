// The renderer's samples through Web Audio, and the tones that go with rewards.

import { report, reportWhenDue } from "./line.js";

const RATE_HZ = 48000;
const LEAD_S = 0.005;

let audio, playing;
let queue = Promise.resolve();
let silences = 0;

export const canSound = () => audio?.state === "running";

// Most browsers allow this only in answer to a touch or a key.
export function wakeSpeaker() {
  audio ??= new AudioContext({ sampleRate: RATE_HZ });
  audio.resume().catch(() => {});
  return audio;
}

// In their order, though one may still be loading. Without a load, it only ends the one before.
export function play(cue, load) {
  const silencesThen = silences;
  queue = queue.then(async () => {
    await load?.whenReady;
    if (silences !== silencesThen) return report("started", { id: cue });
    const buffer = load && (load.buffer ??= asBuffer(load.upTo(0).chunk));
    // A start that is put a little ahead falls on the very sample that was asked for.
    const startS = audio.currentTime + 2 * audio.baseLatency + LEAD_S;
    playing?.stop(startS);
    playing = buffer && new AudioBufferSourceNode(audio, { buffer });
    playing?.connect(audio.destination);
    playing?.start(startS);
    reportWhenDue("started", { id: cue, ms: heardAtMs(startS), uncertainty_ms: 1000 * audio.baseLatency });
  });
}

export function silence() {
  silences++;
  queue = Promise.resolve();
  playing?.stop();
  playing = null;
}

export function beep(hertz) {
  if (!canSound()) return;
  const tone = new OscillatorNode(audio, { frequency: hertz });
  const volume = new GainNode(audio, { gain: 0.15 });
  volume.gain.setTargetAtTime(0, audio.currentTime + 0.05, 0.05);
  tone.connect(volume).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.4);
}

// All the left samples, and then all the right ones.
function asBuffer(data) {
  const length = data.byteLength / 8;
  const buffer = new AudioBuffer({ length, numberOfChannels: 2, sampleRate: RATE_HZ });
  for (const side of [0, 1]) buffer.copyToChannel(new Float32Array(data, 4 * length * side, length), side);
  return buffer;
}

// When that sample leaves the audio device, by the device's own account once it has given one.
function heardAtMs(timeS) {
  const { contextTime, performanceTime } = audio.getOutputTimestamp();
  const soonestMs = performance.now() + 1000 * (timeS - audio.currentTime);
  return contextTime ? Math.max(soonestMs, performanceTime + 1000 * (timeS - contextTime)) : soonestMs;
}
