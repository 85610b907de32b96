// The operator's page. Whatever a user has typed reaches it only as textContent.

import { drawCurve, drawRunning } from "./charts.js";
import { Wall } from "./wall.js";

const RECONNECT_MS = 1000;
const STATES = { waiting: "Waiting", running: "Running", paused: "Paused", ended: "Ended", lost: "No contact" };
const ENDINGS = {
  items: "All its items were given.",
  minutes: "Its time was up.",
  precision: "The estimate was precise enough.",
  welfare: "A welfare limit ended it.",
  stopped: "It was stopped.",
  fault: "A fault ended it.",
};
const LOST = "This session has died or frozen. Look at its rig; its record has every finished item.";

const join = (...parts) => parts.filter(Boolean).join(" · ");
const amount = (number) => String(Math.round(number * 100) / 100);
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const percent = ({ correct, items }) => (items ? `${Math.round((100 * correct) / items)}%` : "–");
const clock = (s) => `${Math.floor(s / 60)}:${String(Math.floor(s % 60)).padStart(2, "0")}`;
const day = (time) => new Date(time).toLocaleDateString(undefined, { month: "short", day: "numeric" });

// A copy of a template that is updated in place, so that what is being typed in it stays.
class Card {
  constructor(template, path) {
    this.element = document.querySelector(template).content.firstElementChild.cloneNode(true);
    this.path = path;
    this.refusal = "";
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  write(texts) {
    for (const [name, text] of Object.entries(texts)) {
      const place = this.find(`[data-text="${name}"]`);
      if (place.textContent !== text) place.textContent = text;
    }
  }

  async post(button, route, body) {
    button.disabled = true;
    try {
      const request = { method: "POST", body: JSON.stringify(body) };
      const response = await fetch(`${this.path}/${route}${location.search}`, request);
      this.refusal = response.ok ? "" : await response.text();
    } catch {
      this.refusal = "upsy watch did not answer.";
    }
    button.disabled = false;
    if (this.refusal) this.write({ failure: this.refusal });
    return !this.refusal;
  }

  onSubmit(route, bodyOf) {
    const form = this.find("form");
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (await this.post(form[1], route, bodyOf(form[0].value))) form.reset();
    };
  }
}

class SessionCard extends Card {
  constructor({ id, wall, status }) {
    super("#session", `/sessions/${id}`);
    this.wall = wall && new Wall(wall);
    if (wall) this.find(".view").append(this.wall.element);
    for (const button of this.element.querySelectorAll("[data-act]")) {
      const { act } = button.dataset;
      button.onclick = () => {
        if (act !== "stop" || confirm(`Stop the session of ${status.subject}?`)) {
          this.post(button, "order", { act });
        }
      };
    }
    this.find(".dismiss").onclick = ({ target }) => this.post(target, "dismiss");
    this.onSubmit("order", (text) => ({ act: "note", text }));
  }

  update({ status }) {
    const { state, tally } = status;
    const linkUp = status.link_up && state !== "lost";
    const isOver = state === "ended" || state === "lost";
    const link = linkUp || state === "ended" ? "up" : "down";
    Object.assign(this.element.dataset, { state, link, trouble: inTrouble(status) });
    this.wall?.show(status.panels, status.lit);
    this.write({
      subject: status.subject,
      what: join(status.stage ?? status.task, status.station, status.via),
      state: state === "running" && !linkUp ? "Link down" : STATES[state],
      reason: state === "lost" ? LOST : `${ENDINGS[status.ended] ?? ""} ${status.reason}`.trim(),
      items: status.planned_items ? `${tally.items} / ${status.planned_items}` : `${tally.items}`,
      correct: percent(tally),
      time: clock(status.time_s),
      unit: `Reward, ${status.unit}`,
      reward: amount(status.reward),
      link: describeLink(status, linkUp),
      failure: this.refusal,
    });
    this.showAllowance(status);
    this.showRemarks(status.remarks);
    if (tally.items !== this.itemsDrawn) {
      drawRunning(this.find(".running"), status.recent, tally.items);
      drawCurve(this.find(".curve"), status.curve);
      this.itemsDrawn = tally.items;
    }
    this.find('[data-act="pause"]').hidden = state === "paused";
    this.find('[data-act="resume"]').hidden = state !== "paused";
    this.find(".controls").hidden = isOver;
    this.find(".dismiss").hidden = !isOver;
  }

  // Of the two limits, the one that will be reached first.
  showAllowance(status) {
    const [nearest] = [
      [status.reward_today, status.reward_per_day, "today"],
      [status.reward, status.reward_per_session, "in this session"],
    ]
      .filter(([, limit]) => limit !== null)
      .sort((a, b) => a[1] - a[0] - (b[1] - b[0]));
    this.find("progress").hidden = !nearest;
    if (!nearest) return this.write({ allowance: "No limit on reward" });
    const [value, max, period] = nearest;
    Object.assign(this.find("progress"), { max, value });
    this.write({ allowance: `${amount(value)} of ${amount(max)} ${status.unit} ${period}` });
  }

  showRemarks(remarks) {
    if (JSON.stringify(remarks) === this.remarksDrawn) return;
    this.remarksDrawn = JSON.stringify(remarks);
    const rows = remarks.map(({ time_s, kind, text }) =>
      Object.assign(document.createElement("li"), { className: kind, textContent: `${clock(time_s)} ${text}` }),
    );
    this.find(".remarks").replaceChildren(...rows.reverse());
  }
}

class SubjectCard extends Card {
  constructor({ name }) {
    super("#subject", `/subjects/${encodeURIComponent(name)}`);
    this.find(".start").onclick = ({ target }) => this.post(target, "start");
    this.onSubmit("weigh", (weight) => weight);
  }

  update(subject) {
    const { next_session: next = {}, sessions: [last] = [], weights: [weighed] = [], limits } = subject;
    const given = Object.entries(subject.reward_today ?? {}).map(([unit, n]) => `${amount(n)} ${unit}`);
    const limit = limits?.reward_per_day != null && `limit ${amount(limits.reward_per_day)}`;
    const failure = subject.failure && `The last start: ${subject.failure}`;
    this.write({
      name: subject.name,
      kind: join(subject.species, subject.group),
      next: next.task ? `Next: ${describeSession(next, subject.next_stage)}` : "No session is set up",
      last: last?.ended ? `Last: ${join(day(last.time), count(last.items, "item"), `${percent(last)} correct`)}` : "",
      today: join(`${given.join(" and ") || "No reward"} today`, limit),
      weight: weighed ? `${amount(weighed.weight_g)} g on ${day(weighed.time)}` : "Not weighed yet",
      failure: [this.refusal, failure, ...subject.warnings].filter(Boolean).join("\n"),
    });
    const start = this.find(".start");
    start.disabled = Boolean(subject.busy || subject.running || !next.task);
    const label = subject.busy ? "In session" : subject.running ? "Starting" : "Start";
    if (start.textContent !== label) start.textContent = label;
    Object.assign(this.find(".page"), { hidden: !subject.page, href: subject.page ?? "" });
  }
}

function inTrouble({ state, link_up, alerts, ended }) {
  return state === "lost" || ended === "fault" || alerts > 0 || (!link_up && state !== "ended");
}

// It must be plain if Start would test a program, and not the animal that was just put in its box.
function describeSession({ task, rig, via, agent }, stage) {
  return join(task, stage, rig, via, agent && `played by the program ${agent}`);
}

function describeLink({ state, link, faults, tally }, linkUp) {
  return join(
    state !== "ended" && (linkUp ? "Link up" : "Link down"),
    typeof link.round_trip_ms === "number" && `round trip ${link.round_trip_ms.toFixed(1)} ms`,
    link.resent && `${link.resent} resent`,
    link.damaged && `${link.damaged} damaged`,
    count(faults, "fault"),
    tally.void && `${tally.void} void`,
  );
}

function list(name, Kind, keyOf) {
  const [container, cards] = [document.querySelector(`#${name}`), new Map()];
  return (rows) => {
    const keys = new Set(rows.map(keyOf));
    for (const [key, card] of cards) {
      if (!keys.has(key) && cards.delete(key)) card.element.remove();
    }
    rows.forEach((row, index) => {
      if (!cards.has(keyOf(row))) {
        cards.set(keyOf(row), new Kind(row));
        container.insertBefore(cards.get(keyOf(row)).element, container.children[index] ?? null);
      }
      cards.get(keyOf(row)).update(row);
    });
    document.querySelector(`#no-${name}`).hidden = rows.length > 0;
  };
}

const showSessions = list("sessions", SessionCard, (session) => session.id);
const showSubjects = list("subjects", SubjectCard, (subject) => subject.name);

function show({ sessions, subjects }) {
  showSessions(sessions);
  showSubjects(subjects);
  const running = sessions.filter(({ status }) => !["ended", "lost"].includes(status.state)).length;
  const troubled = sessions.filter(({ status }) => inTrouble(status)).length;
  const summary = join(`${count(running, "session")} under way`, troubled && `${troubled} to look at`);
  document.querySelector("#summary").textContent = summary;
  document.title = troubled ? `(${troubled}) upsy watch` : "upsy watch";
}

function connect() {
  const socket = new WebSocket(`ws://${location.host}/ws${location.search}`);
  const offline = document.querySelector("#offline");
  socket.onopen = () => (offline.hidden = true);
  socket.onmessage = ({ data }) => show(JSON.parse(data));
  socket.onclose = () => {
    offline.hidden = false;
    setTimeout(connect, RECONNECT_MS);
  };
}

connect();
