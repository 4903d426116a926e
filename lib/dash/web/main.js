// The page's state: what the address names, what is asked of the server and when, and the keys.
import { PLAIN_VIEW, readAddress, writeAddress } from './address.js';
import { showReport } from './charts.js';
import { $, fill, tabs } from './dom.js';
import { showGraph } from './graph.js';
import { showHead, showLog, showRuns } from './overview.js';
import { Run, modelOf, nameOf, outcomeOf } from './run.js';
import { ask, isExport } from './source.js';
import { revealRow, showTable } from './table.js';
import { startTheme } from './theme.js';
import { Timeline } from './timeline.js';
import { FILES, firstFileOf, hideUnit, scrollFile, showUnit, tabInUnit } from './unit.js';

const VIEWS = { timeline: 'Timeline', graph: 'Graph', log: 'Log', 'run-report': 'Summary' };
const SPANS = { 1: '24 hours', 7: '7 days', 30: '30 days', all: 'All time' };
const POLL_MS = 300;
const PATIENCE_MS = 3000;
const FILES_MS = 1000;
const LIST_MS = 2000;
const REPORT_MS = 5000;
const RUNS_AT_ONCE = 50;
const MAX_STEPS = 500;

const state = { ...PLAIN_VIEW, limit: RUNS_AT_ONCE, seen: 0 };
const answers = {}; // the last of each kind: { key, at, value }
const timeline = new Timeline(select);
const flipTheme = startTheme(draw);
const narrow = matchMedia('(max-width: 760px)'); // where an open unit covers the page

const chosenUnit = () => state.run?.units.get(state.unit);
const cursorUnit = () => state.run?.units.get(state.cursor);
const runTime = () => state.run.now(answers.runs?.value.exported ?? state.seen);
const listedUnits = () => [...(state.run?.units.values() ?? [])].filter(unitMatcher());
const reportQuery = () => (state.run ? { run: state.run.id } : { span: state.span });
const unitQuery = () => ({ run: state.run.id, n: chosenUnit().n, id: state.unit });
const answerTo = (what, query) => (answers[what]?.key === JSON.stringify(query) ? answers[what].value : undefined);

function unitMatcher() {
  const words = state.filter.toLowerCase().split(' ').filter(Boolean);
  return (unit) => words.every((word) => [unit.id, nameOf(unit), unit.phase, unit.status, outcomeOf(unit), modelOf(unit),
    unit.result?.evidence].join(' ').toLowerCase().includes(word));
}

function drawTable() {
  if (state.run) showTable(listedUnits(), runTime(), { selected: chosenUnit(), cursor: cursorUnit() }, select);
}

function drawRun() {
  const { run, view } = state;
  showHead(run, runTime(), { exported: answers.runs?.value.exported, stale: Boolean(state.trouble) });
  tabs($('views'), VIEWS, view, (name) => change({ view: name }));
  Object.keys(VIEWS).forEach((name) => ($(name).hidden = name !== view));
  $('run').dataset.view = view;
  if (view === 'timeline') timeline.show(run, runTime(), chosenUnit(), unitMatcher());
  if (view === 'graph') showGraph(run, chosenUnit(), unitMatcher(), select);
  if (view === 'log') showLog(run);
  if (view === 'run-report') showReport($(view), answerTo('report', reportQuery()));
  $('missing').hidden = !state.unit || Boolean(chosenUnit());
  fill($('missing'), `This run has no unit "${state.unit}".`);
  drawTable();
}

function drawUnit() {
  const unit = chosenUnit();
  const wasOpen = !$('unit').hidden;
  $('side').inert = $('main').inert = Boolean(unit) && narrow.matches;
  if (!unit) {
    hideUnit();
    if (wasOpen) $('units').focus({ preventScroll: true });
    return;
  }
  if (!Object.hasOwn(FILES, state.file)) state.file = (unit.status !== 'failed' && state.chosenFile) || firstFileOf(unit);
  const data = {
    files: answerTo('unit', unitQuery()),
    standing: answerTo('standing', unitQuery()),
    transcript: state.transcript?.unit === unit ? state.transcript : undefined,
  };
  showUnit(state.run, unit, runTime(), state.file, data, { select, chooseFile });
  if (!wasOpen) $('file').focus({ preventScroll: true });
}

function reveal(unit) {
  const index = listedUnits().indexOf(unit);
  if (index >= 0) revealRow(index);
  drawTable();
  $('graph').querySelector('div.chosen')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  state.revealed = unit;
}

function draw() {
  const runs = answers.runs?.value;
  $('notice').hidden = !state.trouble;
  fill($('notice'), state.trouble);
  $('report').hidden = !state.report;
  $('run').hidden = !state.run?.tally.status;
  $('welcome').hidden = state.report || Boolean(state.run) || runs?.total !== 0;
  $('to-report').ariaCurrent = state.report ? 'page' : null;
  $('tip').hidden ||= $('run').hidden || state.view !== 'timeline';
  if (runs) showRuns(runs, state.run?.id, () => change({ limit: state.limit + RUNS_AT_ONCE }));
  drawUnit();
  if (!$('run').hidden) drawRun();
  if (!$('run').hidden && chosenUnit() && chosenUnit() !== state.revealed) reveal(chosenUnit());
  if (!state.report) return;
  document.title = 'Report · ultracodex';
  tabs($('spans'), SPANS, state.span, (span) => change({ span }));
  showReport($('all-report'), answerTo('report', reportQuery()));
}

// Asks unless the last answer is to the same query and younger than `maxAge`; says whether anything changed.
async function renew(what, query, maxAge, extra) {
  const key = JSON.stringify(query);
  const last = answers[what];
  if (last?.key === key && Date.now() - last.at < maxAge) return false;
  const value = await ask(what, { ...query, ...extra });
  answers[what] = { key, value, at: Date.now() };
  return what === 'runs' || last?.key !== key || JSON.stringify(value) !== JSON.stringify(last.value);
}

async function renewRun(run) {
  const { offset, tally: { status } } = run;
  for (let more = !isExport || !status; more;) {
    const answer = await ask('run', { run: run.id, offset: run.offset });
    answer.events.forEach((event) => run.add(event));
    Object.assign(run, { offset: answer.offset, tally: answer.tally });
    state.seen = Date.now();
    more = answer.more;
  }
  // The tally is read before the events, so those beyond it may be of a resume.
  if (run.tally.status === 'lost' && run.tally.offset >= run.offset) run.abandon();
  return run.offset !== offset || run.tally.status !== status || status === 'running';
}

async function renewTranscript(unit) {
  const known = state.transcript?.unit === unit ? state.transcript : undefined;
  if (known && isExport) return false;
  const { steps = [], offset, cut } = await ask('transcript', { ...unitQuery(), offset: known?.offset ?? 0 });
  const all = [...(cut ? [] : known?.steps ?? []), ...steps];
  state.transcript = { unit, offset, steps: all.slice(-MAX_STEPS), cut: cut || known?.cut || all.length > MAX_STEPS };
  return !known || offset !== known.offset;
}

// A unit's files change while it runs and with its status. Its tree can change at any time.
async function renewUnit(unit) {
  const { status } = unit;
  const query = unitQuery();
  const settled = state.settled?.unit === unit && state.settled.status === status;
  const changes = await Promise.all([
    renew('unit', query, settled ? (status === 'running' ? FILES_MS : Infinity) : 0),
    unit.result?.changed && renew('standing', query, LIST_MS),
    state.file === 'transcript' && renewTranscript(unit),
  ]);
  state.settled = { unit, status };
  return changes.includes(true);
}

async function renewAll() {
  let changed = await renew('runs', { limit: state.limit }, LIST_MS);
  const newest = answers.runs.value.runs[0];
  if (newest && !state.run && !state.report) location.replace(`#${newest.run}`);
  if (state.run && await renewRun(state.run)) changed = true;
  if (chosenUnit() && !state.file) draw(); // which chooses its file
  if (chosenUnit() && await renewUnit(chosenUnit())) changed = true;
  if (state.report || (state.run && state.view === 'run-report')) {
    const since = state.report && state.span !== 'all' ? Date.now() - state.span * 86400000 : 0;
    if (await renew('report', reportQuery(), REPORT_MS, { since })) changed = true;
  }
  return changed;
}

function showTrouble(trouble) {
  state.trouble = trouble;
  draw();
}

// One renewal runs at a time. A hidden tab asks for nothing, which lets the server end when it is idle.
async function refresh() {
  state.again = true;
  if (state.busy) return;
  state.busy = true;
  clearTimeout(state.timer);
  while (state.again) {
    state.again = false;
    let trouble;
    const patience = setTimeout(showTrouble, PATIENCE_MS, 'The dashboard does not answer. This is what it last said.');
    const changed = await renewAll().catch((error) => (trouble = error.message));
    clearTimeout(patience);
    if (changed || state.trouble) showTrouble(trouble);
  }
  state.busy = false;
  if (!isExport && !document.hidden) state.timer = setTimeout(refresh, POLL_MS);
}

function change(what) {
  Object.assign(state, what);
  draw();
  writeAddress(state);
  refresh();
}

function followAddress() {
  const place = readAddress();
  const report = place.page === 'report' && !isExport;
  const run = report || !place.page ? undefined : place.page === state.run?.id ? state.run : new Run(place.page);
  if (run !== state.run) $('units').scrollTop = 0;
  $('filter').value = place.filter;
  change({ ...place, report, run, cursor: place.unit ?? (run === state.run ? state.cursor : undefined),
    view: Object.hasOwn(VIEWS, place.view) ? place.view : PLAIN_VIEW.view,
    span: Object.hasOwn(SPANS, place.span) ? place.span : PLAIN_VIEW.span });
}

// Opens a unit, or with no `id` closes it.
function select(id) {
  change({ unit: id, cursor: id ?? state.cursor, file: '', revealed: undefined });
}

// The choice holds for the next units too, but for those that failed.
function chooseFile(file) {
  change({ file, chosenFile: file });
}

function stepUnit(by) {
  const units = listedUnits();
  const unit = units[Math.max(0, Math.min(units.indexOf(cursorUnit()) + by, units.length - 1))];
  if (unit) select(unit.id);
}

function nextFailure() {
  const units = listedUnits();
  const after = units.indexOf(cursorUnit()) + 1;
  const unit = [...units.slice(after), ...units].find(({ status }) => status === 'failed');
  if (unit) select(unit.id);
}

function stepRun(by) {
  const runs = answers.runs?.value.runs ?? [];
  const next = runs[runs.findIndex(({ run }) => run === state.run?.id) + by];
  if (next) location.hash = next.run;
}

const KEYS = {
  j: () => stepUnit(1),
  k: () => stepUnit(-1),
  f: nextFailure,
  ...Object.fromEntries(Object.keys(FILES).map((file, i) => [i + 1, () => chooseFile(file)])),
  ...Object.fromEntries(Object.entries(VIEWS).map(([view, name]) => [name[0].toLowerCase(), () => change({ view })])),
  '+': () => timeline.zoom(0.5),
  '=': () => timeline.zoom(0.5),
  '-': () => timeline.zoom(2),
  0: () => timeline.zoom(Infinity),
  ',': () => timeline.pan(-0.25),
  '.': () => timeline.pan(0.25),
  '[': () => stepRun(-1),
  ']': () => stepRun(1),
  '/': () => $('filter').focus(),
  '?': () => $('keys').showModal(),
  r: () => (isExport ? change({ view: 'run-report' }) : (location.hash = 'report')),
  d: flipTheme,
  Escape: () => state.unit && select(),
};
const TABLE_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

function actionFor({ key, shiftKey, target }) {
  if (target === $('filter')) {
    if (key === 'Escape' && !target.value) return () => $('units').focus();
    return (key === 'Enter' || key === 'ArrowDown') && (() => [$('units').focus(), stepUnit(-Infinity), $('file').focus()]);
  }
  if (chosenUnit() && key === 'Tab') return () => tabInUnit(shiftKey ? -1 : 1);
  if (chosenUnit() && key in TABLE_STEPS && !target.matches('#log, #run-report')) return () => scrollFile(key);
  if (key === 'Enter' && target === $('units')) return () => stepUnit(0);
  const inTable = target === $('units') || target === document.body;
  return inTable && key in TABLE_STEPS && state.run ? () => stepUnit(TABLE_STEPS[key]) : KEYS[key];
}

document.onkeydown = (event) => {
  const action = !event.ctrlKey && !event.metaKey && !event.altKey && !$('keys').open && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
};
document.onvisibilitychange = refresh;
window.onhashchange = followAddress;
window.onresize = draw;
$('filter').oninput = () => change({ filter: $('filter').value });
$('units').onscroll = drawTable;
$('theme').onclick = flipTheme;
$('show-keys').onclick = KEYS['?'];
$('to-report').hidden = isExport;
followAddress();
