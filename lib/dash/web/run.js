// A run as its events tell it: the units of its latest start, and every stretch of time that a unit ran.

const MAX_LOG = 500;
const LOGGED = /^(run\.|phase\.started|unit\.(repairing|escalated|retrying|forced)|model|rate|quota|tree|check|log)/;

export class Run {
  tally = {};
  offset = 0;
  args = [];
  units = new Map(); // by id
  phases = new Map(); // by title, in the order of their first mention: how many units were planned
  stays = []; // each holds a slot from `from` to `to`, in `spans` of a first try, repairs and escalations
  slots = []; // the last stay in each
  load = []; // [time, units running]
  resumes = [];
  log = [];
  clock = 0; // times count from the first start, less the time between an end and a resume
  latest = 0;
  #executions = new Map(); // by n
  #running = 0;

  constructor(id) {
    this.id = id;
  }

  // The run's own time, which goes on between events for as long as it is alive.
  now(live) {
    return this.clock + (live && this.latest ? Math.max(Date.now() - this.latest, 0) : 0);
  }

  add(event) {
    if (event.event === 'run.started') this.#start(event);
    else if (this.latest && event.t > this.latest) this.clock += event.t - this.latest;
    this.latest = Math.max(this.latest, event.t ?? 0);
    if (event.phase && (event.event === 'phase.planned' || !this.phases.has(event.phase))) {
      this.phases.set(event.phase, event.event === 'phase.planned' ? event.units ?? 0 : 0);
    }
    if (event.id) this.#addToUnit(this.#unit(event), event);
    if (LOGGED.test(event.event) && this.log.push({ ...event, at: this.clock }) > MAX_LOG) this.log.shift();
  }

  // What still seemed to run when the run was killed did not.
  abandon() {
    for (const unit of this.units.values()) {
      this.#leave(unit, 'lost');
      if (!unit.result) unit.status = 'lost';
    }
  }

  #start(event) {
    this.abandon();
    if (this.latest) this.resumes.push(this.clock);
    else this.args = event.args ?? [];
    this.units = new Map();
    this.phases = new Map();
  }

  #unit({ event, id, n }) {
    if (!this.units.has(id) || event === 'unit.queued') {
      this.units.set(id, { id, n, status: 'queued', parents: [], stays: [], notes: [], usage: {} });
    }
    return this.units.get(id);
  }

  #addToUnit(unit, event) {
    unit.n = event.n ?? unit.n;
    if (event.model) Object.assign(unit, { model: event.model, effort: event.effort });
    if (/repairing|escalated|retrying/.test(event.event)) unit.notes.push(event);
    switch (event.event) {
      case 'unit.queued':
        unit.parents = [...new Set([event.after, ...(event.also_after ?? []), ...(event.needs ?? [])])].filter(Boolean);
        return Object.assign(unit, { label: event.label, phase: event.phase });
      case 'unit.started':
        return this.#enter(unit);
      case 'unit.usage':
        return Object.entries(event.usage ?? {}).forEach(([name, n]) => (unit.usage[name] = (unit.usage[name] ?? 0) + n));
      case 'unit.repairing':
        return this.#turn(unit, 'repair');
      case 'unit.escalated':
        return this.#turn(unit, 'escalation');
      case 'unit.retrying':
        unit.status = 'queued';
        return this.#leave(unit, 'retried');
      case 'unit.ended':
        return this.#end(unit, event.result);
    }
  }

  #enter(unit) {
    this.#leave(unit, 'retried');
    const free = this.slots.findIndex((stay) => stay.to !== undefined);
    const slot = free < 0 ? this.slots.length : free;
    const stay = { unit, slot, from: this.clock, spans: [{ kind: 'first', from: this.clock }] };
    this.slots[slot] = stay;
    this.stays.push(stay);
    this.load.push([this.clock, ++this.#running]);
    this.#executions.set(unit.n, unit);
    unit.stays.push(stay);
    unit.status = 'running';
  }

  #turn(unit, kind) {
    unit.stays.at(-1)?.spans.push({ kind, from: this.clock });
    if (unit.help !== 'escalation') unit.help = kind;
  }

  #leave(unit, outcome) {
    const stay = unit.stays.at(-1);
    if (!stay || stay.to !== undefined) return;
    Object.assign(stay, { to: this.clock, outcome });
    this.load.push([this.clock, --this.#running]);
  }

  #end(unit, result) {
    const earlier = result.reused && this.#executions.get(unit.n);
    if (earlier) {
      Object.assign(unit, { stays: earlier.stays, notes: earlier.notes, usage: earlier.usage, help: earlier.help });
      unit.stays.forEach((stay) => (stay.unit = unit));
    }
    this.#leave(unit, result.status);
    Object.assign(unit, { result, status: result.status });
    if (result.model) Object.assign(unit, { model: result.model, effort: result.effort });
  }
}

export const nameOf = (unit) => unit.label ?? unit.id;
export const modelOf = (unit) => [unit.model, unit.effort].filter(Boolean).join(' · ');
export const timeOf = (unit, now) => unit.stays.reduce((ms, stay) => ms + (stay.to ?? now) - stay.from, 0);

export function outcomeOf({ status, result, help }) {
  if (status === 'running') return { repair: 'repairing', escalation: 'escalated' }[help] ?? status;
  if (status !== 'ok') return result?.reason ? `${status}: ${result.reason}` : status;
  return result.reused ? 'reused' : help ? `after ${help}` : 'passed';
}

// The class that colours a unit. Only names of our own come out of it, whatever the journal says.
export function toneOf({ status, help }) {
  if (status === 'ok') return help ?? 'ok';
  return { running: 'running', failed: 'failed', lost: 'failed', paused: 'repair', queued: 'queued' }[status] ?? 'idle';
}
