// The timeline: how many units ran at once, and below that a row for each slot. A canvas draws thousands at no cost.
import { $, duration, el, fill, printable } from './dom.js';
import { modelOf, nameOf, outcomeOf, timeOf } from './run.js';

const MARGIN = 16;
const LOAD_TOP = 12;
const LOAD_HEIGHT = 34;
const ROWS_TOP = LOAD_TOP + LOAD_HEIGHT + 10;
const AXIS_HEIGHT = 28;
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

export class Timeline {
  #canvas = $('timeline');
  #pen = this.#canvas.getContext('2d');
  #window; // [from, to] when zoomed
  #drag;
  #scene;

  constructor(select) {
    const canvas = this.#canvas;
    canvas.onpointerdown = (event) => {
      this.#drag = { x: event.offsetX, moved: 0 };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => (this.#drag ? this.#dragTo(event.offsetX) : this.#hover(event));
    canvas.onpointerup = (event) => {
      const unit = this.#drag?.moved < 4 && this.#stayAt(event)?.unit;
      this.#drag = undefined;
      if (unit) select(unit.id);
    };
    canvas.onpointerleave = () => ($('tip').hidden = true);
    canvas.ondblclick = () => this.zoom(Infinity);
    canvas.onwheel = (event) => {
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / this.#scene.width);
      else this.zoom(Math.exp(event.deltaY / 300), this.#timeAt(event.offsetX));
    };
  }

  show(run, now, selected, matches) {
    if (run !== this.#scene?.run) this.#window = undefined;
    const rows = Math.max(run.slots.length, 1);
    const room = Math.max(Math.min(224, (innerHeight - 560) / 1.6), 64); // a short screen is mostly for the table
    const pitch = Math.max(Math.min(28, Math.floor(room / rows)), 2);
    const height = ROWS_TOP + rows * pitch + AXIS_HEIGHT;
    this.#canvas.style.height = `${height}px`;
    this.#scene = { run, now, selected, matches, pitch, height, width: this.#canvas.clientWidth - 2 * MARGIN };
    this.#draw();
  }

  // Multiplies the time in view by `factor`, keeping `centre` in its place: by default the chosen unit.
  zoom(factor, centre) {
    if (!this.#scene) return;
    const [from, to] = this.#view();
    const chosen = this.#scene.selected?.stays.at(-1)?.from;
    centre ??= chosen >= from && chosen <= to ? chosen : (from + to) / 2;
    const length = Math.max((to - from) * factor, 200);
    this.#look(centre - ((centre - from) * length) / (to - from), length);
  }

  // Moves by a share of what is in view.
  pan(share) {
    if (!this.#scene) return;
    const [from, to] = this.#view();
    this.#look(from + share * (to - from), to - from);
  }

  #look(from, length) {
    const { now } = this.#scene;
    const start = Math.max(Math.min(from, now - length), 0);
    this.#window = length < now ? [start, start + length] : undefined;
    this.#draw();
  }

  #view() {
    return this.#window ?? [0, Math.max(this.#scene.now, 100)];
  }

  #x(time) {
    const [from, to] = this.#view();
    return Math.max(-MARGIN, Math.min(MARGIN + ((time - from) / (to - from)) * this.#scene.width, 1e5));
  }

  #timeAt(x) {
    const [from, to] = this.#view();
    return from + ((x - MARGIN) / this.#scene.width) * (to - from);
  }

  #dragTo(x) {
    this.pan((this.#drag.x - x) / this.#scene.width);
    this.#drag = { x, moved: this.#drag.moved + Math.abs(this.#drag.x - x) };
    $('tip').hidden = true;
  }

  #stayAt({ offsetX, offsetY }) {
    const { run, now, pitch } = this.#scene;
    const slot = Math.floor((offsetY - ROWS_TOP) / pitch);
    return run.stays.findLast((stay) => stay.slot === slot && this.#x(stay.from) - 1 <= offsetX
      && offsetX <= this.#x(stay.to ?? now) + 1);
  }

  #hover(event) {
    const unit = this.#stayAt(event)?.unit;
    const tip = $('tip');
    tip.hidden = !unit;
    this.#canvas.style.cursor = unit ? 'pointer' : this.#window ? 'grab' : '';
    if (!unit) return;
    const facts = [outcomeOf(unit), duration(timeOf(unit, this.#scene.now)), modelOf(unit)];
    fill(tip, el('strong', nameOf(unit)), facts.join(' · '));
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${event.clientY + 16}px`;
  }

  #draw() {
    const { run, now, width, height } = this.#scene;
    const style = getComputedStyle(this.#canvas);
    const colours = {};
    const colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));
    this.#canvas.width = (width + 2 * MARGIN) * devicePixelRatio;
    this.#canvas.height = height * devicePixelRatio;
    this.#pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.#pen, { font: `500 11px ${style.fontFamily}`, textBaseline: 'middle' });
    this.#drawAxis(colour);
    this.#drawLoad(colour);
    for (const stay of run.stays) {
      if (this.#x(stay.to ?? now) > 0 && this.#x(stay.from) < width + 2 * MARGIN) this.#drawStay(stay, colour);
    }
  }

  #drawAxis(colour) {
    const { run, width, height } = this.#scene;
    const pen = this.#pen;
    const [from, to] = this.#view();
    const least = ((to - from) * 80) / Math.max(width, 80);
    const step = 1000 * (TICKS.find((seconds) => seconds * 1000 >= least) ?? Math.ceil(least / 1000));
    const mark = (time, caption, line, ink, y) => {
      const x = Math.round(this.#x(time));
      pen.fillStyle = colour(line);
      pen.fillRect(x, LOAD_TOP, 1, height - LOAD_TOP - AXIS_HEIGHT + 4);
      pen.fillStyle = colour(ink);
      const size = pen.measureText(caption).width;
      pen.fillText(caption, Math.min(x - size / 2, width + 2 * MARGIN - size - 4), y);
    };
    for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
      mark(time, time ? duration(time).replace(/(?<=[mh])00[sm]$/, '') : '0', 'line', 'dim', height - 13);
    }
    run.resumes.filter((time) => time >= from && time <= to).forEach((time) => mark(time, 'resumed', 'dim', 'ink', 6));
  }

  #drawLoad(colour) {
    const { run, now } = this.#scene;
    const pen = this.#pen;
    const y = (units) => LOAD_TOP + LOAD_HEIGHT * (1 - units / Math.max(run.slots.length, 1));
    // One point for each pixel, at its peak: the moment between a unit and the next is no drop in concurrency.
    const peaks = [];
    run.load.forEach(([time, units], i) => {
      const end = Math.min(this.#x(run.load[i + 1]?.[0] ?? now), this.#canvas.clientWidth);
      for (let x = Math.max(Math.floor(this.#x(time)), 0); x <= end; x++) peaks[x] = Math.max(peaks[x] ?? 0, units);
    });
    pen.beginPath();
    peaks.forEach((units, x) => pen.lineTo(x, y(units)));
    Object.assign(pen, { strokeStyle: colour('running'), fillStyle: colour('running'), lineWidth: 1.25 });
    pen.stroke();
    pen.lineTo(peaks.length - 1, y(0));
    pen.lineTo(peaks.findIndex((units) => units !== undefined), y(0));
    pen.globalAlpha = 0.13;
    pen.fill();
    Object.assign(pen, { globalAlpha: 1, fillStyle: colour('dim') });
    const peak = peaks.reduce((most, units) => Math.max(most, units), 0);
    const x = Math.min(Math.max(peaks.indexOf(peak), MARGIN) + 8, this.#scene.width - 40);
    pen.fillText(run.slots.length ? `${peak} at once` : 'nothing has started', x, y(0) - LOAD_HEIGHT / 2);
  }

  // Each try has the colour of how it came out; a repair or an escalation is underlined in its own.
  #drawStay(stay, colour) {
    const { run, now, selected, matches, pitch } = this.#scene;
    const pen = this.#pen;
    const x = this.#x(stay.from);
    const length = this.#x(stay.to ?? now) - x;
    const box = [x, ROWS_TOP + stay.slot * pitch, Math.max(length - (length > 3 ? 1 : 0), 1), Math.ceil(pitch * 0.82)];
    const [, y, width, height] = box;
    const roomy = width > 8;
    const ending = { ok: 'ok', failed: 'failed' }[stay.outcome] ?? (stay.outcome ? 'idle' : 'running');
    pen.save();
    if (run.units.get(stay.unit.id) !== stay.unit || !matches(stay.unit)) pen.globalAlpha = 0.25;
    if (roomy) {
      pen.beginPath();
      pen.roundRect(...box, Math.min(5, height / 3, width / 10));
      pen.clip();
    }
    stay.spans.forEach(({ kind, from }, i) => {
      const last = i === stay.spans.length - 1;
      const start = this.#x(from);
      const span = (last ? x + width : this.#x(stay.spans[i + 1].from)) - start;
      pen.fillStyle = colour(`${last ? ending : 'failed'}-fill`);
      pen.fillRect(start, y, span, height);
      if (kind === 'first') return;
      pen.fillStyle = colour(`${kind}-fill`);
      pen.fillRect(start, y + height * 0.78, span, height * 0.22);
    });
    if (width > 44 && height > 13) this.#drawLabel(printable(nameOf(stay.unit)), box, colour);
    pen.restore();
    if (stay.unit !== selected) return;
    Object.assign(pen, { strokeStyle: colour('ink'), lineWidth: 2 });
    pen.beginPath();
    pen.roundRect(x - 1, y - 1, width + 2, height + 2, roomy ? 6 : 1);
    pen.stroke();
  }

  #drawLabel(label, [x, y, width, height], colour) {
    const pen = this.#pen;
    const start = Math.max(x, 0) + 7;
    const fits = (x + width - start - 9) / pen.measureText(label).width;
    pen.fillStyle = colour('on-fill');
    const shown = fits >= 1 ? label : `${label.slice(0, Math.max(label.length * fits - 2, 0))}…`;
    pen.fillText(shown, start, y + height / 2 + 0.5);
  }
}
