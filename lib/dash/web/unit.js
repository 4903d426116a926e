// The panel of one unit: its error, its facts, what went wrong on the way, and its files.
import { $, count, duration, el, fill, fillFollowing, plural, tabs, uncoloured } from './dom.js';
import { contentOf, transcriptOf } from './files.js';
import { EVIDENCE, modelOf, nameOf, outcomeOf, timeOf, toneOf } from './run.js';
import { changeOf } from './table.js';

export const FILES = { prompt: 'Prompt', answer: 'Answer', patch: 'Diff', verify: 'Verify', transcript: 'Transcript' };
const STANDINGS = { in: 'landed', partly: 'only partly in the tree', out: 'not landed', gone: 'its tree has been moved or removed' };

// The file that says most about a unit as it is now.
export function firstFileOf({ status, result, stays }) {
  if (result?.held) return 'patch';
  if (status === 'failed' && result.verify === 'fail') return 'verify';
  if (status === 'ok') return 'answer';
  return stays.length ? 'transcript' : 'prompt';
}

function noteOf({ event, reason, status, text, model }) {
  const [tone, what] = {
    'unit.repairing': ['repair', 'Repair'],
    'unit.escalated': ['escalation', `Escalation to ${model}`],
    'unit.steered': ['running', status === 'failed' ? 'Told too late' : 'Told'],
  }[event] ?? ['idle', 'Retry'];
  return el(`p.note.${tone}`, el('strong', what, reason && ` after ${reason}`), text);
}

function errorOf(run, { error, held }) {
  if (!held) return error && el('p.note.failed', el('strong', 'Error'), uncoloured(error));
  return el('p.note.repair', el('strong', 'Held: it passes only with its own changes to tests'),
    el('code', held.join('\n')), '\nIf they are right, run: ', el('code', `ucx-job resume ${run.id} --edits-tests`));
}

// With no `standing.change`, the unit keeps no change to look for, and its result is all there is to go by.
function landingOf(result, standing) {
  const change = standing && (standing.change ?? ((result?.applied && 'in') || (result?.kept && 'out')));
  return change && `, ${STANDINGS[change]}`;
}

function showFacts(run, unit, now, standing, select) {
  const { result, usage } = unit;
  const fact = (name, ...value) => Boolean(value[0]) && [el('dt', name), el('dd', value)];
  fill($('unit-head'),
    el('div.title', el('h2', nameOf(unit)),
      el('button.close', { type: 'button', 'aria-label': 'Close', onclick: () => select() }, '×')),
    el('p.sub', el(`span.pill.${toneOf(unit)}`, outcomeOf(unit)), el('code', unit.id), unit.phase),
    result && errorOf(run, result),
    el('dl',
      fact('Now', unit.doing),
      fact('Proved', EVIDENCE[result?.evidence] && `${result.evidence}: `, EVIDENCE[result?.evidence]),
      fact('Flaky', result?.flaky && 'a check failed, then passed twice'),
      fact('Failing', result?.failing?.join(', ')),
      fact('Model', modelOf(unit)),
      fact('Tokens', usage.input && `${count(usage.input - (usage.cached ?? 0))} fresh · `,
        `${count(usage.cached)} cached · ${count(usage.output)} output`),
      fact('Time', unit.stays.length && duration(timeOf(unit, now)),
        result?.attempts > 1 && ` in ${result.attempts} attempts`),
      fact('Change', changeOf(result), ` in ${plural(result?.changed, 'file')}`, landingOf(result, standing)),
      fact('After', unit.parents.length && unit.parents.join(', '))),
    unit.notes.map(noteOf));
}

let drawnFile = {};

function showFile(unit, name, { files, transcript }) {
  const pane = $('file');
  const drawn = name === 'transcript' ? { unit, name, text: transcript?.offset, status: unit.doing ?? unit.status }
    : { unit, name, text: files?.[name]?.text, hidden: files?.hidden?.text, status: files && unit.status };
  if (Object.keys(drawn).every((key) => drawn[key] === drawnFile[key])) return;
  if (unit !== drawnFile.unit || name !== drawnFile.name) fill(pane);
  drawnFile = drawn;
  if (name === 'transcript') return fillFollowing(pane, transcript && transcriptOf(unit, transcript));
  fill(pane, files && contentOf(unit, name, files));
  const failure = pane.querySelector('mark');
  if (failure) pane.scrollTop = failure.offsetTop - pane.clientHeight / 3;
}

// Each of `data`'s files, transcript and standing is undefined until it has come.
export function showUnit(run, unit, now, name, data, { select, chooseFile }) {
  $('unit').hidden = false;
  showFacts(run, unit, now, data.standing, select);
  tabs($('files'), FILES, name, chooseFile);
  showFile(unit, name, data);
}

export function hideUnit() {
  $('unit').hidden = true;
  drawnFile = {};
}

// Scrolls the open file as `key` would, wherever the focus is.
export function scrollFile(key) {
  const pane = $('file');
  const page = pane.clientHeight * 0.9;
  pane.scrollTop += { ArrowDown: 40, ArrowUp: -40, PageDown: page, PageUp: -page, End: pane.scrollHeight, Home: -pane.scrollHeight }[key];
}

// Moves the focus by one control, round and round within the panel.
export function tabInUnit(by) {
  const stops = [...$('unit').querySelectorAll('button, [tabindex]')];
  stops.at((stops.indexOf(document.activeElement) + by) % stops.length).focus();
}
