// The list of runs, and of one run its heading, phases and log.
import { $, ago, count, duration, el, fill, percent, plural, stack, tile, tokensOf } from './dom.js';
import { toneOf } from './run.js';

const TONES = ['ok', 'repair', 'escalation', 'failed', 'idle', 'running'];

const folderOf = (tally) => tally.cwd?.split('/').at(-1) || tally.run;
const dateOf = (time) => new Date(time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
const quoted = (word) => (/^[\w./:,+@=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function showRuns({ runs, total }, current, showMore) {
  fill($('runs'), runs.map((tally) => el(`a.${toneOf(tally)}`,
    { href: `#${tally.run}`, title: tally.run, 'aria-current': tally.run === current ? 'page' : undefined },
    el('span', el('i.dot', { title: tally.status }), el('strong', tally.label ?? tally.program ?? tally.run)),
    el('span', el('small', `${folderOf(tally)} · ${plural(tally.units, 'unit')}`), el('small', ago(tally.latest))),
    stack([['ok', tally.ok], ['failed', tally.failed], ['running', tally.running]], tally.units))),
  total > runs.length && el('button', { type: 'button', onclick: showMore }, `Show older runs (${total - runs.length})`));
}

function tonesOf(units) {
  const tones = Object.fromEntries([...TONES, 'queued'].map((tone) => [tone, 0]));
  units.forEach((unit) => tones[toneOf(unit)]++);
  return tones;
}

function showPhases(run, units) {
  const phases = new Map([...run.phases.keys()].map((title) => [title, []]));
  units.forEach((unit) => phases.get(unit.phase)?.push(unit));
  if (!phases.size) phases.set('Progress', units);
  fill($('phases'), [...phases].map(([title, members]) => {
    const tones = tonesOf(members);
    const whole = Math.max(members.length, run.phases.get(title) ?? 0);
    const ended = members.length - tones.running - tones.queued;
    return el('div', el('span', el('strong', title), el('small', `${ended}/${whole}`)),
      stack(TONES.map((tone) => [tone, tones[tone]]), whole));
  }));
}

export function showHead(run, now) {
  const { tally } = run;
  const units = [...run.units.values()];
  const tones = tonesOf(units);
  const passed = tones.ok + tones.repair + tones.escalation;
  const command = [tally.program, ...run.args.map(quoted)].join(' ');
  const resets = tally.resets_at ? ` It resets at ${dateOf(tally.resets_at * 1000)}.` : '';
  const trouble = tally.status === 'lost' ? `Its process is gone. To go on, run: ucx-job resume ${run.id}` : tally.error;
  document.title = `${passed}/${units.length} ${tally.status} · ${folderOf(tally)} · ultracodex`;
  fill($('run-head'),
    el('div.title', el('h1', { title: tally.cwd }, folderOf(tally)),
      el(`span.pill.${toneOf(tally)}`, { id: 'status', role: 'status' }, tally.status), el('code', run.id),
      el('small', tally.started && dateOf(tally.started))),
    el('code.command', { title: command }, command),
    trouble && el(`p.note.${toneOf(tally)}`, trouble, resets),
    el('div.tiles',
      tile('Passed', `${passed} / ${units.length}`, `${tones.ok} at first try`),
      tile('Rescued', tones.repair + tones.escalation, `${tones.escalation} by escalation`),
      tile('Failed', tones.failed,
        tones.idle ? `${tones.idle} not finished` : `${percent(tones.failed, units.length)} of the units`,
        tones.failed ? 'failed' : ''),
      tile('Tokens', count(tokensOf(tally.usage)), `${percent(tally.usage?.cached ?? 0, tokensOf(tally.usage))} cached`),
      tile('Time', duration(now), tally.status === 'running'
        ? `${tones.running} running now` : `up to ${run.slots.length} at once`)));
  showPhases(run, units);
}

export function showLog(run) {
  const log = $('log');
  const following = log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
  fill(log, run.log.map(({ at, event, id, phase, status, model, reason, text }) => el('div',
    el('small', duration(at)), el('code', event),
    el('span', [id, phase, status, model, reason, text].filter(Boolean).join(' · ')))));
  if (following) log.scrollTop = log.scrollHeight;
}
