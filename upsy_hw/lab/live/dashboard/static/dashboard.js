// The operator's page. Whatever a user has typed reaches it only as textContent.

import { drawCurve, drawRunning } from "./charts.js";
import { follow, inContact, post } from "./contact.js";
import { Wall } from "./wall.js";

const DOUBLE_TAP_MS = 1000;
const STATES = {
  waiting: "Waiting",
  running: "Running",
  paused: "Paused",
  ended: "Ended",
  frozen: "Frozen",
  lost: "No contact",
};
const ENDINGS = {
  items: "All its items were given.",
  minutes: "Its time was up.",
  precision: "The estimate was precise enough.",
  task: "The task ended it:",
  welfare: "A welfare limit ended it.",
  stopped: "It was stopped.",
  fault: "A fault ended it.",
};
const SILENCES = {
  frozen: "This session has stopped answering. If it does not come back, end it.",
  lost: "This session's program has gone. Look at its rig; its record has every finished item.",
};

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
    this.asking = new Set();
  }

  button(name) {
    return this.find(`[data-act="${name}"]`);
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

  // One request at a time for each name, with `restMs` before the next. True if it was carried out.
  async ask(name, route, body, { restMs = 0, unanswered = "upsy watch did not answer." } = {}) {
    if (this.asking.has(name)) return false;
    this.asking.add(name);
    this.redraw();
    let answer = await post(`${this.path}/${route}`, body);
    if (answer?.isQuestion && confirm(`${answer.refusal}\n\nIs it right?`)) {
      answer = await post(`${this.path}/${route}`, { ...body, confirmed: true });
    }
    this.refusal = answer ? answer.refusal : unanswered;
    setTimeout(() => this.asking.delete(name) && this.redraw(), restMs);
    this.redraw();
    return !this.refusal;
  }

  show(row) {
    this.row = row;
    this.redraw();
  }

  redraw() {
    this.update(this.row);
  }
}

class SessionCard extends Card {
  constructor({ id, wall, status: { subject, settings, dispensers } }) {
    super("#session", `/sessions/${id}`);
    this.wall = wall && new Wall(wall);
    if (wall) this.find(".view").append(this.wall.element);
    const actions = {
      // Resume takes the place of Pause, so the second of two taps must not reach it.
      pause: () => this.ask("pause", "command", { act: "pause" }, { restMs: DOUBLE_TAP_MS }),
      resume: () => this.ask("resume", "command", { act: "resume" }),
      reward: () => this.reward(),
      stop: () => confirm(`Stop the session of ${subject}?`) && this.ask("stop", "command", { act: "stop" }),
      end: () => confirm(`End the program that runs the session of ${subject}?`) && this.ask("end", "end"),
      dismiss: () => this.ask("dismiss", "dismiss"),
    };
    for (const [name, action] of Object.entries(actions)) this.button(name).addEventListener("click", action);
    const form = this.find("form");
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (await this.ask("note", "command", { act: "note", text: form.text.value })) form.reset();
    };
    offer(this.find(".dispenser"), dispensers);
    this.offerSettings(settings);
  }

  offerSettings(settings) {
    const form = this.find(".setting");
    const { key, value } = form.elements;
    offer(form, Object.keys(settings));
    key.onchange = () => {
      value.value = "";
      this.redraw();
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (await this.ask("set", "command", { act: "set", settings: { [key.value]: value.value } })) value.value = "";
    };
  }

  reward() {
    if (inContact()) {
      const unanswered = "No answer came. Unless that reward is listed as given, it was not, and will not be.";
      const at = this.find(".dispenser select").value;
      this.ask("reward", "command", { act: "reward", at }, { restMs: DOUBLE_TAP_MS, unanswered });
    } else {
      this.refusal = "Reward not given: this page had no contact with upsy watch.";
      this.redraw();
    }
  }

  update({ status, page }) {
    const { state, tally } = status;
    const linkUp = status.link_up && !SILENCES[state];
    const isOver = state === "ended" || state === "lost";
    const link = linkUp || state === "ended" ? "up" : "down";
    Object.assign(this.element.dataset, { state, link, trouble: inTrouble(status) });
    this.wall?.show(status.panels, status.lit);
    this.write({
      subject: status.subject,
      what: join(status.stage ?? status.task, status.station, status.via),
      state: state === "running" && !linkUp ? "Link down" : STATES[state],
      reason: SILENCES[state] ?? `${ENDINGS[status.ended] ?? ""} ${status.reason}`.trim(),
      items: status.planned_items ? `${tally.items} / ${status.planned_items}` : `${tally.items}`,
      correct: status.has_score ? percent(tally) : "–",
      time: clock(status.time_s),
      unit: `Reward, ${status.unit}`,
      reward: amount(status.reward),
      link: describeLink(status, linkUp),
      alerts: status.alert_texts.join("\n"),
      failure: this.refusal,
    });
    const { key, value } = this.find(".setting").elements;
    value.placeholder = `now ${JSON.stringify(status.settings[key.value])}`;
    this.find(".charts").hidden = !status.has_score;
    this.showAllowance(status);
    this.showRemarks(status.remarks);
    if (tally.items !== this.itemsDrawn) {
      drawRunning(this.find(".running"), status.recent, tally.items);
      drawCurve(this.find(".curve"), status.curve);
      this.itemsDrawn = tally.items;
    }
    Object.assign(this.find(".page"), { hidden: !page, href: page ?? "" });
    this.find(".controls").hidden = isOver || state === "frozen";
    this.button("pause").hidden = state === "paused";
    this.button("resume").hidden = state !== "paused";
    this.button("end").hidden = state !== "frozen";
    this.button("dismiss").hidden = !isOver;
    for (const name of ["reward", "note", "set", "end"]) this.button(name).disabled = this.asking.has(name);
    this.button("resume").disabled = this.asking.has("pause");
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
    const form = this.find("form");
    // Start saves a weight that is still in the box, since the weight may forbid the session.
    const send = async (route) => {
      if (await this.ask("form", route, { weight: form.weight.value })) form.reset();
    };
    this.button("start").addEventListener("click", () => send("start"));
    this.button("cancel").onclick = () =>
      confirm(`The program for ${name} is taking long. End it?`) && this.ask("cancel", "cancel");
    form.onsubmit = (event) => {
      event.preventDefault();
      send("weigh");
    };
  }

  update(subject) {
    const { next_session: next = {}, sessions: [last] = [], weights: [weighed] = [], limits } = subject;
    const given = Object.entries(subject.reward_today ?? {}).map(([unit, n]) => `${amount(n)} ${unit}`);
    const limit = limits?.reward_per_day != null && `limit ${amount(limits.reward_per_day)}`;
    const failure = subject.failure && `The last start: ${subject.failure}`;
    const warnings = subject.warnings.filter((warning) => !subject.failure?.includes(warning));
    this.write({
      name: subject.name,
      kind: join(subject.species, subject.group),
      next: next.task ? `Next: ${describeSession(next, subject.next_stage)}` : "No session is set up",
      last: last?.ended ? `Last: ${join(day(last.time), count(last.items, "item"), `${percent(last)} correct`)}` : "",
      today: join(`${given.join(" and ") || "No reward"} today`, limit),
      weight: weighed ? `${amount(weighed.weight_g)} g on ${day(`${weighed.date}T12:00`)}` : "Not weighed yet",
      failure: [this.refusal, failure, ...warnings].filter(Boolean).join("\n"),
    });
    const start = this.button("start");
    start.hidden = subject.stuck;
    Object.assign(this.button("cancel"), { hidden: !subject.stuck, disabled: this.asking.has("cancel") });
    this.button("weigh").disabled = this.asking.has("form");
    start.disabled = Boolean(subject.busy || subject.running || !next.task || this.asking.has("form"));
    const label = subject.busy ? "In session" : subject.running ? "Starting" : "Start";
    if (start.textContent !== label) start.textContent = label;
  }
}

function offer(control, names) {
  control.querySelector("select").append(...names.map((name) => new Option(name, name)));
  control.hidden = !names.length;
}

function inTrouble({ state, link_up, alerts, ended }) {
  return state in SILENCES || ended === "fault" || alerts > 0 || (!link_up && state !== "ended");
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
      cards.get(keyOf(row)).show(row);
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

follow(show, (isLost) => (document.querySelector("#offline").hidden = !isLost));
