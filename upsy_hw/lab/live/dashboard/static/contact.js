// The page's contact with upsy watch: views come in, and dated requests go out.

const RECONNECT_MS = 1000;
const SILENCE_MS = 2000;
const DEAD_MS = 10000;
const ANSWER_WAIT_MS = 15000;
const CONFLICT = 409;

let socket;
let latest = { time: 0, heardMs: 0 };

const silentMs = () => performance.now() - latest.heardMs;

// A link that stalls stays open, so it is silence that tells.
export const inContact = () => socket.readyState === WebSocket.OPEN && silentMs() < SILENCE_MS;

export function follow(onView, onLost) {
  function connect() {
    socket = new WebSocket(`ws://${location.host}/ws${location.search}`);
    socket.onmessage = ({ data }) => {
      const view = JSON.parse(data);
      latest = { time: view.time, heardMs: performance.now() };
      onView(view);
    };
    socket.onclose = () => setTimeout(connect, RECONNECT_MS);
  }
  connect();
  setInterval(() => onLost(!inContact()), SILENCE_MS / 4);
  // After a change of network, the browser itself would take minutes to give a socket up.
  setInterval(() => silentMs() > DEAD_MS && socket.close(), DEAD_MS);
}

// A request carries the server's time of the tap, so that one which is held up can be refused.
// Gives null if no answer came.
export async function post(path, fields) {
  const body = JSON.stringify({ ...fields, time: latest.time + silentMs() / 1000 });
  const patience = new AbortController();
  setTimeout(() => patience.abort(), ANSWER_WAIT_MS);
  try {
    const response = await fetch(path + location.search, { method: "POST", body, signal: patience.signal });
    return { refusal: response.ok ? "" : await response.text(), isQuestion: response.status === CONFLICT };
  } catch {
    return null;
  }
}
