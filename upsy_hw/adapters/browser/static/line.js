// The line to the session. Every stamp is from performance.now(), the clock of input events too.

const RECONNECT_MS = 500;

let socket;
let coming = [];

export function connect(orders) {
  socket = new WebSocket(`ws://${location.host}/ws${location.search}`);
  socket.onmessage = ({ data }) => {
    const order = JSON.parse(data);
    orders[order.type](order);
  };
  socket.onclose = () => {
    coming = [];
    orders.closed();
    setTimeout(connect, RECONNECT_MS, orders);
  };
}

export function report(type, fields = {}) {
  const message = { type, ms: performance.now(), ...fields };
  sendDue(message.ms);
  send(message);
}

// For what is bound to happen at `fields.ms`. It is told then, so that reports stay in order.
export function reportWhenDue(type, fields) {
  coming = [...coming, { type, ...fields }].sort((a, b) => a.ms - b.ms);
  setTimeout(sendDue, Math.ceil(fields.ms - performance.now()), fields.ms);
}

function sendDue(ms) {
  while (coming[0]?.ms <= ms) send(coming.shift());
}

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}
