// The subject's page. Every stamp is from performance.now(), the clock of input events too.

import { addSilence, awakeBy, stayAwake } from "./awake.js";
import { Wall, svg } from "./wall.js";

const HEARTBEAT_MS = 100;
const RECONNECT_MS = 500;
const FEEDBACK_MS = 600;
const ARROWS = { left: ["ArrowLeft", "←"], middle: ["ArrowDown", "↓"], right: ["ArrowRight", "→"] };

const feedback = document.querySelector("#feedback");
const keys = new Map();
let socket, wall, audio, undrawn, deadlineTimer, feedbackTimer;
let started = false;
let sound = true;
let frameMs = 1000 / 60;

const state = () => document.body.dataset.state;
const isRunning = () => state() === "running";
const enter = (name) => (document.body.dataset.state = name);

function report(type, fields = {}) {
  if (socket.readyState !== WebSocket.OPEN) return;
  socket.send(JSON.stringify({ type, ms: performance.now(), ...fields }));
}

function resume() {
  if (!started || document.hidden) return;
  undrawn = null;
  wall.show({}, []);
  enter("running");
  const screen_size = `${screen.width}×${screen.height}`;
  const device = { browser: navigator.userAgent, screen_size, pixel_ratio: devicePixelRatio, awake_by: awakeBy };
  report("ready", { device });
  stayAwake();
}

const orders = {
  wall(order) {
    ({ started, sound } = order);
    wall = new Wall(order.wall);
    assignKeys();
    document.querySelector("main").replaceChildren(wall.element);
    enter(started ? "away" : "start");
    resume();
  },
  show(order) {
    undrawn = order;
    requestAnimationFrame(draw);
  },
  reward({ id, amount }) {
    feedback.dataset.sign = Math.sign(amount);
    feedback.style.setProperty("--size", Math.min(1.25, 0.5 + 0.5 * Math.sqrt(Math.abs(amount))));
    clearTimeout(feedbackTimer);
    feedbackTimer = setTimeout(() => delete feedback.dataset.sign, FEEDBACK_MS);
    beep(amount > 0 ? 880 : 160);
    report("paid", { id });
  },
  until({ ms }) {
    clearTimeout(deadlineTimer);
    const waitMs = Math.ceil(ms - performance.now());
    if (waitMs <= 2 * HEARTBEAT_MS) deadlineTimer = setTimeout(() => report("reached"), waitMs);
  },
  again: resume,
  end: () => enter("ended"),
  replaced() {
    socket.onclose = null;
    socket.close();
    enter("away");
  },
};

// The change is painted in the frame that this callback opens, and shows within one more.
function draw() {
  if (!undrawn || !isRunning()) return;
  wall.show(undrawn.panels, undrawn.lit);
  wall.element.dataset.frame = undrawn.frame;
  report("onset", { frame: undrawn.frame, uncertainty_ms: frameMs });
  undrawn = null;
}

function press(button, event) {
  if (!isRunning()) return;
  if (wall.buttons.get(button).classList.contains("lit")) wall.light([]);
  report("pressed", { button, ms: event.timeStamp });
}

function assignKeys() {
  keys.clear();
  [...wall.buttons].forEach(([name, element], index) => {
    const digit = index < 9 ? String(index + 1) : "";
    const [key, label] = ARROWS[name] ?? [digit, digit];
    keys.set(digit, name).set(key, name);
    svg("text", { class: "key" }, element).textContent = label;
  });
  if (wall.buttons.has("middle")) keys.set(" ", "middle");
}

function beep(hertz) {
  if (!sound || audio?.state !== "running") return;
  const tone = new OscillatorNode(audio, { frequency: hertz });
  const volume = new GainNode(audio, { gain: 0.15 });
  volume.gain.setTargetAtTime(0, audio.currentTime + 0.05, 0.05);
  tone.connect(volume).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.4);
}

function allowSound() {
  if (!sound && awakeBy === "lock") return;
  (audio ??= new AudioContext()).resume();
  addSilence(audio);
}

async function measureFrames() {
  const stamps = [];
  while (stamps.length < 22) stamps.push(await new Promise(requestAnimationFrame));
  const intervals = stamps.slice(1).map((stamp, index) => stamp - stamps[index]);
  frameMs = intervals.sort((a, b) => a - b)[10];
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/ws${location.search}`);
  socket.onmessage = ({ data }) => {
    const order = JSON.parse(data);
    orders[order.type](order);
  };
  socket.onclose = () => {
    if (state() !== "ended") enter("away");
    setTimeout(connect, RECONNECT_MS);
  };
}

const start = document.querySelector("#start");
start.addEventListener("click", () => {
  started = true;
  resume();
});
// Browsers allow sound and the full screen only in answer to a touch or a key.
addEventListener("click", allowSound);
addEventListener("keyup", allowSound);
addEventListener("click", () => document.documentElement.requestFullscreen?.().catch(() => {}), {
  once: true,
});
addEventListener("pointerdown", (event) => {
  const button = event.target.closest("[data-button]");
  if (button) press(button.dataset.button, event);
});
addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!keys.has(event.key) && event.key !== "Enter") return;
  event.preventDefault();
  if (state() === "start") start.click();
  else if (keys.has(event.key)) press(keys.get(event.key), event);
});
addEventListener("contextmenu", (event) => event.preventDefault());
document.addEventListener("visibilitychange", () => {
  const isConnected = socket.readyState === WebSocket.OPEN;
  if (!document.hidden && state() === "away" && isConnected) {
    resume();
  } else if (document.hidden && isRunning()) {
    enter("away");
    report("hidden");
  }
});
setInterval(() => isRunning() && report("reached"), HEARTBEAT_MS);
measureFrames();
connect();
