// Follows the session's runs, however they were started: the status line, and word to Claude of those that it missed.
import { ask, run } from './programs.js';

const POLL_MS = 1000;
const told = new Map(); // run -> whether it was live when Claude last heard of it
const served = new Set(); // the runs of agents that are at work, and will report for themselves
const cancelled = new Set();
let since; // when the oldest run that we may have to tell of can have started
let commands = 0; // that may start a run, and have not returned
let stirred = 0; // when a run was last live, or could have been started
let signalled = false; // Claude Code has just ended a command, whose run takes a moment to stop
let drawing = false;

export function startServing(id) {
  served.add(id);
  stirred = Date.now();
}

// With `reported`, the agent's answer tells of the run.
export function stopServing(id, reported) {
  served.delete(id);
  if (reported) told.set(id, false);
  else cancelled.add(id);
}

export function cancelServed($) {
  return Promise.allSettled([...served].map((id) => run($, ['ucx-job', 'cancel', id])));
}

async function draw($) {
  // A command in the background starts its run a moment after it returns.
  if (drawing || since === undefined || (!commands && Date.now() - stirred > 10 * POLL_MS)) return;
  drawing = true;
  const { line } = await ask($, 'ModuleRuns', { since }).catch(() => ({}));
  drawing = false;
  if (line) stirred = Date.now();
  $.ui.status(line);
}

// Claude Code kills what has not ended within two seconds.
async function awaitStops($) {
  const { runs = [] } = signalled ? await ask($, 'ModuleRuns', { since }) : {};
  const waits = [
    ...runs.filter((it) => it.live && !served.has(it.run)).map((it) => ['wait', it.run, '--timeout', '3']),
    ...[...cancelled].map((id) => ['cancel', id, '--wait', '--timeout', '20']),
  ];
  await Promise.all(waits.map((words) => run($, ['ucx-job', ...words])));
  signalled = false;
  cancelled.clear();
}

// What Claude does not know yet of runs that were stopped, and with `live` of those that go on. `output` is what it is
// about to read anyway.
export async function takeNews($, { live = false, output = '' } = {}) {
  if (since === undefined) return [];
  await awaitStops($);
  const { runs = [] } = await ask($, 'ModuleRuns', { since, news: true });
  const news = runs.filter((it) => it.news && !served.has(it.run) && (live || !it.live) && told.get(it.run) !== Boolean(it.live));
  for (const it of runs) if (it.live && told.get(it.run) === false) told.delete(it.run); // it was resumed
  for (const it of news) told.set(it.run, Boolean(it.live));
  return news.filter((it) => !output.includes(it.run)).map((it) => it.news);
}

const withContext = (value, news) => (news.length ? { ...value, context: [...(value.context ?? []), ...news] } : value);

// Makes a call of Bash, which may start a run.
export async function followCommand($, e, next) {
  if (!/\bucx-/.test(e.command)) return next(e);
  since ??= Date.now();
  commands++;
  const result = await next(e).finally(() => {
    commands--;
    stirred = Date.now();
    signalled ||= next.signal.aborted;
  });
  if (result.deny || next.signal.aborted || next.origin.plugin === $.plugin.name) return result;
  const movedAside = Boolean(result.result?.backgroundTaskId) && !e.run_in_background;
  if (!movedAside && !result.isError) return result;
  signalled ||= !movedAside && /timed out/i.test(result.text);
  return withContext(result, await takeNews($, { live: movedAside, output: result.text }));
}

export function registerRuns(on) {
  on('session.start', ($, e, next) => {
    $.clock.every(POLL_MS, () => draw($));
    return next(e);
  });

  on('prompt.submit', async ($, e, next) => next(withContext(e, await takeNews($))));

  on('tool.call', { tool: 'TaskStop' }, async ($, e, next) => {
    const result = await next(e);
    signalled ||= result.result?.task_type === 'local_bash';
    return result.deny ? result : withContext(result, await takeNews($));
  });
}
