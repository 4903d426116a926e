// The page's state: what the address names, what is asked of the server and when, and the keys.
// The address is #report, #RUN or #RUN/UNIT.
import { showReport } from './charts.js';
import { $, fill, tabs } from './dom.js';
import { showGraph } from './graph.js';
import { showHead, showLog, showRuns } from './overview.js';
import { Run, modelOf, nameOf, outcomeOf } from './run.js';
import { ask, isExport } from './source.js';
import { revealRow, showTable } from './table.js';
import { Timeline } from './timeline.js';
import { FILES, showUnit } from './unit.js';

const VIEWS = { timeline: 'Timeline', graph: 'Graph', log: 'Log', 'run-report': 'Summary' };
const SPANS = { 1: '24 hours', 7: '7 days', 30: '30 days', all: 'All time' };
const POLL_MS = 500;
const LIST_MS = 2000;
const REPORT_MS = 5000;
const RUNS_AT_ONCE = 50;

const state = { view: 'timeline', file: 'answer', span: 'all', limit: RUNS_AT_ONCE };
const answers = {}; // the last of each kind: { key, at, value }
const timeline = new Timeline(select);

const chosenUnit = () => state.run?.units.get(state.unit);
const runTime = () => state.run.now(!isExport && state.run.tally.status === 'running');
const listedUnits = () => [...(state.run?.units.values() ?? [])].filter(unitMatcher());
const reportQuery = () => (state.run ? { run: state.run.id } : { span: state.span });
const unitQuery = () => ({ run: state.run.id, n: chosenUnit().n });
const answerTo = (what, query) => (answers[what]?.key === JSON.stringify(query) ? answers[what].value : undefined);

function unitMatcher() {
  const words = $('filter').value.toLowerCase().split(' ').filter(Boolean);
  return (unit) => words.every((word) => [unit.id, nameOf(unit), unit.phase, unit.status, outcomeOf(unit), modelOf(unit)]
    .join(' ').toLowerCase().includes(word));
}

function drawTable() {
  if (state.run) showTable(listedUnits(), runTime(), chosenUnit(), select);
}

function drawRun() {
  const { run, view } = state;
  showHead(run, runTime());
  tabs($('views'), VIEWS, view, (name) => change({ view: name }));
  Object.keys(VIEWS).forEach((name) => ($(name).hidden = name !== view));
  $('run').dataset.view = view;
  if (view === 'timeline') timeline.show(run, runTime(), chosenUnit(), unitMatcher());
  if (view === 'graph') showGraph(run, chosenUnit(), unitMatcher(), select);
  if (view === 'log') showLog(run);
  if (view === 'run-report') showReport($(view), answerTo('report', reportQuery()));
  drawTable();
}

function draw() {
  const runs = answers.runs?.value;
  const unit = chosenUnit();
  $('report').hidden = !state.report;
  $('run').hidden = !state.run?.tally.status;
  $('welcome').hidden = state.report || Boolean(state.run) || runs?.total !== 0;
  $('to-report').ariaCurrent = state.report ? 'page' : null;
  $('tip').hidden ||= $('run').hidden || state.view !== 'timeline';
  if (runs) showRuns(runs, state.run?.id, () => change({ limit: state.limit + RUNS_AT_ONCE }));
  showUnit(unit, unit && runTime(), unit && answerTo('unit', unitQuery()), state.file,
    { select, chooseFile: (file) => change({ file }) });
  if (!$('run').hidden) drawRun();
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
    more = answer.more;
  }
  // The tally is read before the events, so those beyond it may be of a resume.
  if (run.tally.status === 'lost' && run.tally.offset >= run.offset) run.abandon();
  return run.offset !== offset || run.tally.status !== status || status === 'running';
}

// A unit's files are asked for until they have been once after its end.
async function renewUnit(unit) {
  const ended = Boolean(unit.result);
  const changed = await renew('unit', unitQuery(), state.settled === unit ? Infinity : 0);
  state.settled = ended ? unit : undefined;
  return changed;
}

async function renewAll() {
  let changed = await renew('runs', { limit: state.limit }, LIST_MS);
  const newest = answers.runs.value.runs[0];
  if (newest && !state.run && !state.report) location.replace(`#${newest.run}`);
  if (state.run && await renewRun(state.run)) changed = true;
  if (chosenUnit() && await renewUnit(chosenUnit())) changed = true;
  if (state.report || (state.run && state.view === 'run-report')) {
    const since = state.report && state.span !== 'all' ? Date.now() - state.span * 86400000 : 0;
    if (await renew('report', reportQuery(), REPORT_MS, { since })) changed = true;
  }
  return changed;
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
    const changed = await renewAll().catch((error) => (trouble = error.message));
    $('notice').hidden = !trouble;
    fill($('notice'), trouble);
    if (changed) draw();
  }
  state.busy = false;
  if (!isExport && !document.hidden) state.timer = setTimeout(refresh, POLL_MS);
}

function change(what) {
  Object.assign(state, what);
  draw();
  refresh();
}

function followAddress() {
  const [page, unit] = location.hash.slice(1).split('/');
  const report = page === 'report' && !isExport;
  const run = report || !page ? undefined : page === state.run?.id ? state.run : new Run(page);
  change({ report, run, unit });
}

function select(id) {
  history.replaceState(null, '', `#${state.run.id}${id ? `/${id}` : ''}`);
  change({ unit: id });
  const index = listedUnits().indexOf(chosenUnit());
  if (index >= 0) revealRow(index);
  $('graph').querySelector('div.chosen')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

function stepUnit(by) {
  const units = listedUnits();
  const unit = units[Math.max(0, Math.min(units.indexOf(chosenUnit()) + by, units.length - 1))];
  if (unit) select(unit.id);
}

function nextFailure() {
  const units = listedUnits();
  const after = units.indexOf(chosenUnit()) + 1;
  const unit = [...units.slice(after), ...units].find(({ status }) => status === 'failed');
  if (unit) select(unit.id);
}

function stepRun(by) {
  const runs = answers.runs?.value.runs ?? [];
  const next = runs[runs.findIndex(({ run }) => run === state.run?.id) + by];
  if (next) location.hash = next.run;
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  draw();
}

// The choice is in the browser's storage, which an exported file or a private window may not have.
function storedTheme(theme) {
  try {
    if (theme) localStorage.theme = theme;
    return localStorage.theme;
  } catch {
    return theme;
  }
}

const systemDark = matchMedia('(prefers-color-scheme: dark)');
const followTheme = () => setTheme(storedTheme() ?? (systemDark.matches ? 'dark' : 'light'));
const flipTheme = () => setTheme(storedTheme(document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark'));

const KEYS = {
  j: () => stepUnit(1),
  k: () => stepUnit(-1),
  f: nextFailure,
  ...Object.fromEntries(Object.keys(FILES).map((file, i) => [i + 1, () => change({ file })])),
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

function actionFor({ key, target }) {
  if (target === $('filter')) {
    if (key === 'Escape' && !target.value) return () => $('units').focus();
    return (key === 'Enter' || key === 'ArrowDown') && (() => [$('units').focus(), stepUnit(-Infinity)]);
  }
  const inTable = target === $('units') || target === document.body;
  return inTable && key in TABLE_STEPS && state.run ? () => stepUnit(TABLE_STEPS[key]) : KEYS[key];
}

document.onkeydown = (event) => {
  const action = !event.ctrlKey && !event.metaKey && !$('keys').open && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
};
document.onvisibilitychange = refresh;
window.onhashchange = followAddress;
window.onresize = draw;
systemDark.onchange = followTheme;
$('filter').oninput = draw;
$('units').onscroll = drawTable;
$('theme').onclick = flipTheme;
$('show-keys').onclick = KEYS['?'];
$('to-report').hidden = isExport;
followTheme();
followAddress();
