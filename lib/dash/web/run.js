// A run as its events tell it: the units of its latest start, and every stretch of time that a unit ran.

const MAX_LOG = 500;
const UNLOGGED = /^(unit\.(queued|usage|activity|answered)|phase\.(planned|ended)|heartbeat|ui\.)/;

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
  checks = new Map(); // what each of the run's own checks is doing, by id
  queueCheck; // the landing queue's latest
  clock = 0; // times count from the first start, less the time between an end and a resume
  latest = 0;
  #executions = new Map(); // by n
  #running = 0;

  constructor(id) {
    this.id = id;
  }

  // The run's own time, which goes on between events until `seen`, when it was last known to be alive.
  now(seen) {
    return this.clock + (this.tally.status === 'running' && this.latest ? Math.max(seen - this.latest, 0) : 0);
  }

  add(event) {
    if (event.event === 'run.started') this.#start(event);
    else if (this.latest && event.t > this.latest) this.clock += event.t - this.latest;
    this.latest = Math.max(this.latest, event.t ?? 0);
    if (event.phase && (event.event === 'phase.planned' || !this.phases.has(event.phase))) {
      this.phases.set(event.phase, event.event === 'phase.planned' ? event.units ?? 0 : 0);
    }
    if (this.units.has(event.id) || /^unit\.(queued|started|ended)/.test(event.event)) this.#addToUnit(this.#unit(event), event);
    else if (event.event === 'unit.activity') this.checks.set(event.id, event.text);
    else if (event.event === 'check.ran' && !event.id) this.queueCheck = event;
    if (!UNLOGGED.test(event.event) && this.log.push({ ...event, at: this.clock }) > MAX_LOG) this.log.shift();
  }

  // What still seemed to run when the run was killed did not. It has not failed either.
  abandon() {
    for (const unit of this.units.values()) {
      this.#leave(unit, 'interrupted');
      if (!unit.result) Object.assign(unit, { status: unit.stays.length ? 'interrupted' : 'not started', doing: undefined });
    }
    this.checks.clear();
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
    if (/repairing|escalated|retrying|steered/.test(event.event)) unit.notes.push(event);
    switch (event.event) {
      case 'unit.queued':
        unit.parents = [...new Set([event.after, ...(event.also_after ?? []), ...(event.needs ?? [])])].filter(Boolean);
        return Object.assign(unit, { label: event.label, phase: event.phase });
      case 'unit.started':
        return this.#begin(unit);
      case 'check.ran':
        return this.#recheck(unit);
      case 'unit.activity':
        if (event.source === 'queue') this.#rejoinQueue(unit);
        else if (event.text && !event.text.startsWith('waiting')) this.#recheck(unit);
        return Object.assign(unit, { doing: event.text });
      case 'unit.passed':
        Object.assign(unit, { status: 'landing', doing: 'waiting for the landing queue' });
        return this.#leave(unit, 'ok');
      case 'unit.usage':
        return Object.entries(event.usage ?? {}).forEach(([name, n]) => (unit.usage[name] = (unit.usage[name] ?? 0) + n));
      case 'unit.repairing':
        return this.#turn(unit, 'repair');
      case 'unit.escalated':
        return this.#turn(unit, 'escalation');
      case 'unit.retrying':
        this.#close(unit, unit.status === 'landing' ? 'failed' : 'retried');
        if (event.reason === 'verify' || event.reason === 'conflict') unit.help ??= 'repair';
        return Object.assign(unit, { status: 'queued', doing: undefined });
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

  // A resume may only check a unit's answer again, and with no turn there is no unit.started.
  #recheck(unit) {
    if (unit.status !== 'queued' || !this.resumes.length) return;
    this.#enter(unit);
    unit.stays.at(-1).turnless = true;
  }

  #begin(unit) {
    if (unit.status === 'running' && unit.stays.at(-1).turnless) unit.stays.at(-1).turnless = false;
    else this.#enter(unit);
    unit.doing = 'waiting for the model';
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

  // A unit in the landing queue has left its slot, but how that stay ends is still open.
  #close(unit, outcome) {
    if (unit.status === 'landing' && unit.stays.length) unit.stays.at(-1).outcome = outcome;
    this.#leave(unit, outcome);
  }

  #takeOver(unit) {
    const { stays, notes, usage, help, model, effort } = this.#executions.get(unit.n) ?? unit;
    Object.assign(unit, { stays, notes, usage, help, model, effort });
    stays.forEach((stay) => (stay.unit = unit));
    this.#executions.set(unit.n, unit);
  }

  // One that had passed before a resume goes straight to the landing queue.
  #rejoinQueue(unit) {
    if (unit.status !== 'queued') return;
    this.#takeOver(unit);
    unit.status = 'landing';
  }

  #end(unit, result) {
    if (result.reused) this.#takeOver(unit);
    this.#close(unit, result.status);
    Object.assign(unit, { result, status: result.status, doing: undefined });
    if (result.model) Object.assign(unit, { model: result.model, effort: result.effort });
  }
}

export const nameOf = (unit) => unit.label ?? unit.id;
export const modelOf = (unit) => [unit.model, unit.effort].filter(Boolean).join(' · ');
export const timeOf = (unit, now) => unit.stays.reduce((ms, stay) => ms + (stay.to ?? now) - stay.from, 0);

export const EVIDENCE = {
  fixed: 'the check failed before, and passes now',
  tested: 'its new tests fail without the rest of the patch',
  unbroken: 'the check passed before too',
};

export function outcomeOf({ status, result, help }) {
  if (status === 'running') return { repair: 'repairing', escalation: 'escalated' }[help] ?? status;
  if (result?.held) return 'held';
  if (status !== 'ok') return result?.reason ? `${status}: ${result.reason}` : status;
  return result.reused ? 'reused' : help ? `after ${help}` : 'passed';
}

// The class that colours a unit. Only names of our own come out of it, whatever the journal says.
export function toneOf({ status, help }) {
  if (status === 'ok') return help ?? 'ok';
  return { running: 'running', landing: 'running', failed: 'failed', lost: 'failed', paused: 'repair', queued: 'queued' }[status] ?? 'idle';
}
