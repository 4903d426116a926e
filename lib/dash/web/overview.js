// The list of runs, and of one run its heading, phases and log.
import { $, ago, count, duration, el, fill, fillFollowing, percent, plural, stack, tile, tokensOf } from './dom.js';
import { outcomeOf, toneOf } from './run.js';

const TONES = ['ok', 'repair', 'escalation', 'failed', 'idle', 'running'];

const folderOf = (tally) => tally.cwd?.split('/').at(-1) || tally.run;
const dateOf = (time) => new Date(time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
const quoted = (word) => (/^[\w./:,+@=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

// A lone worker's task names its run. Any other is known by its program and what that was given: a file, or else its arguments.
function titleOf({ program = 'run', args = [], label }) {
  const file = args.findLast((arg) => /^[^-\s]\S*\.(jsonl?|m?js|txt|md)$/.test(arg));
  return program === 'ucx-worker' && label ? label : `${program.replace('ucx-', '')} ${file?.split('/').at(-1) ?? args.join(' ')}`;
}

// Runs that would have one name are told apart by their first units, or else by when they started.
function titlesOf(runs) {
  const clock = (time) => new Date(time).toLocaleTimeString([], { hourCycle: 'h23' });
  const ways = [titleOf, (run) => `${run.label ?? run.run} · ${titleOf(run)}`, (run) => `${clock(run.started)} · ${titleOf(run)}`]
    .map((way) => runs.map(way));
  const isUnique = (names, i) => names.indexOf(names[i]) === names.lastIndexOf(names[i]);
  return runs.map((_, i) => (ways.find((names) => isUnique(names, i)) ?? ways.at(-1))[i]);
}

export function showRuns({ runs, total }, current, showMore) {
  const titles = titlesOf(runs);
  fill($('runs'), runs.map((tally, i) => el(`a.${toneOf(tally)}`,
    { href: `#${tally.run}`, title: `${titles[i]}, ${plural(tally.units, 'unit')}`, 'aria-current': tally.run === current ? 'page' : undefined },
    el('span', el('i.dot', { title: tally.status }), el('strong', titles[i])),
    el('span', el('small', `${folderOf(tally)} · ${tally.run}`), el('small', ago(tally.latest))),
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
    const ended = members.filter(({ result }) => result).length;
    return el('div', el('span', el('strong', title), el('small', `${ended}/${whole}`)),
      stack(TONES.map((tone) => [tone, tones[tone]]), whole));
  }));
}

function showQueue(run, units) {
  const landing = units.filter(({ status }) => status === 'landing');
  const checked = landing.filter(({ doing }) => doing?.startsWith('being')).length;
  const last = run.queueCheck;
  const lines = [...run.checks.values()].filter(Boolean).map((doing) => el('p', el('strong', "The run's check"), doing));
  if (landing.length) {
    lines.push(el('p', el('strong', 'Landing queue'), `${landing.length - checked} waiting, ${checked} being checked together`,
      last && ` · last ${last.status === 'ok' ? 'passed' : 'failed'}: ${last.text}`));
  }
  $('queue').hidden = !lines.length;
  fill($('queue'), lines);
}

function troubleOf({ id, tally }, exported) {
  if (tally.status === 'lost') return `Its process is gone. To go on, run: ucx-job resume ${id}`;
  if (tally.status === 'running' && exported) return `A snapshot of ${dateOf(exported)}, when the run was still going.`;
  return tally.error;
}

// `exported` is the time of an export. With `stale`, the server has stopped answering.
export function showHead(run, now, { exported, stale }) {
  const { tally } = run;
  const status = (tally.status === 'running' && ((exported && 'snapshot') || (stale && 'unknown'))) || tally.status;
  const held = [...run.units.values()].filter(({ result }) => result?.held).length;
  const units = [...run.units.values()];
  const tones = tonesOf(units);
  const passed = tones.ok + tones.repair + tones.escalation;
  const command = [tally.program, ...run.args.map(quoted)].join(' ');
  const resets = tally.resets_at ? ` It resets at ${dateOf(tally.resets_at * 1000)}.` : '';
  const trouble = troubleOf(run, exported);
  document.title = `${passed}/${units.length} ${status} · ${folderOf(tally)} · ultracodex`;
  fill($('run-head'),
    el('div.title', el('h1', { title: tally.cwd }, folderOf(tally)),
      el(`span.pill.${toneOf({ status })}`, { id: 'status', role: 'status' }, status), el('code', run.id),
      el('small', tally.started && dateOf(tally.started))),
    el('code.command', { title: command }, command),
    trouble && el(`p.note.${toneOf(tally)}`, trouble, resets),
    el('div.tiles',
      tile('Passed', `${passed} / ${units.length}`, `${tones.ok} at first try`),
      tile('Rescued', tones.repair + tones.escalation, `${tones.escalation} by escalation`),
      tile('Failed', tones.failed,
        [held && `${held} held`, tones.idle && `${tones.idle} not finished`].filter(Boolean).join(', ')
          || `${percent(tones.failed, units.length)} of the units`,
        tones.failed ? 'failed' : ''),
      tile('Tokens', count(tokensOf(tally.usage)), `${percent(tally.usage?.cached ?? 0, tokensOf(tally.usage))} cached`),
      tile('Time', duration(now), status === 'running'
        ? `${run.load.at(-1)?.[1] ?? 0} running now` : `up to ${run.slots.length} at once`)));
  showPhases(run, units);
  showQueue(run, units);
}

function logLine({ at, event, id, phase, status, result, model, reason, units, text }) {
  const ending = result && { status: result.status, result };
  const words = [id, phase, ending ? outcomeOf(ending) : status, model, reason, units && plural(units, 'unit'), text ?? result?.error];
  return el(`div.${(result?.status ?? status) === 'failed' ? 'failed' : ''}`,
    el('small', duration(at)), el('code', event), el('span', words.filter(Boolean).join(' · ')));
}

export const showLog = (run) => fillFollowing($('log'), run.log.map(logLine));
