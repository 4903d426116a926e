#!/usr/bin/env node
// Writes made-up runs into a state folder, for sizes and histories that real runs would take too long to reach.
//
//   journals.js STATE RUNS UNITS [--files] [--running]
//
// A run surveys, edits, tests and reviews, each phase building on the last; some units need a repair or an escalation,
// and some fail. --files also writes each unit's directory. --running leaves the newest run unfinished. Prints the
// sums that a report must arrive at. The same arguments always give the same runs.
const fs = require('fs');

const [state, runCount, unitCount] = process.argv.slice(2);
const flag = (name) => process.argv.includes(`--${name}`);
const CHEAP = { model: 'gpt-6-luna', effort: 'high' };
const STRONG = { model: 'gpt-6-sol', effort: 'xhigh' };
const READER = { model: 'gpt-6-sol', effort: 'medium' };
const MODULES = ['parser', 'router', 'cache', 'session', 'upload', 'billing', 'search', 'mailer', 'queue', 'audit'];
const PROJECTS = [['shop', 'Map the callback APIs'], ['api', 'List the untyped routes'], ['shop', 'Find the slow queries'],
  ['site', 'Collect the broken links'], ['api', 'Find the dead flags']];
const SLOTS = 8;
const sums = { units: 0, first_try: 0, after_repair: 0, after_escalation: 0, failed: 0, fresh: 0, cached: 0, output: 0 };

let seed = 11;
function random(below) {
  seed = (seed * 48271) % 2147483647;
  return seed % below;
}

function plan(count, [, task]) {
  const edits = Math.ceil((count - 2) / 2);
  const name = (i) => MODULES[i % MODULES.length] + (i < MODULES.length ? '' : Math.floor(i / MODULES.length));
  const units = [{ id: 'survey', phase: 'Survey', label: task, lane: READER }];
  for (let i = 0; i < edits; i++) {
    const file = `src/${name(i)}.js`;
    units.push({ id: `port-${name(i)}`, phase: 'Port', label: `Port ${file} to async`, needs: ['survey'], file });
  }
  for (let i = 0; units.length < count - 1; i++) {
    const file = `test/${name(i)}.test.js`;
    units.push({ id: `test-${name(i)}`, phase: 'Test', label: `Test ${name(i)} errors`, after: `port-${name(i)}`, file });
  }
  const needs = units.filter((unit) => unit.phase === 'Test').slice(-12).map((unit) => unit.id);
  units.push({ id: 'review', phase: 'Review', label: 'Review the whole change', needs, lane: READER });
  return units.slice(0, count);
}

function writeFiles(dir, unit, result) {
  fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(`${dir}/prompt`, `${unit.label}. Keep the public names, and let errors reach the caller.\n`);
  fs.writeFileSync(`${dir}/answer`, `${result.summary}\n`);
  if (!unit.file) return;
  fs.writeFileSync(`${dir}/verify.log`, result.error ? `not ok 3 - ${result.error}\n` : '# pass 14\n# fail 0\n');
  fs.writeFileSync(`${dir}/patch`, `diff --git a/${unit.file} b/${unit.file}
--- a/${unit.file}
+++ b/${unit.file}
@@ -1,11 +1,9 @@
-const fs = require('fs');
+const fs = require('fs/promises');
 const { check } = require('./schema');
${' '}
-function load(path, done) {
-  fs.readFile(path, 'utf8', (error, text) => {
-    if (error) return done(error);
-    done(null, check(JSON.parse(text)));
-  });
+async function load(path) {
+  const text = await fs.readFile(path, 'utf8');
+  return check(JSON.parse(text));
 }
${' '}
 module.exports = { load };
`);
}

// Emits a unit's events from time `t` on, and returns its result and the time of its end.
function execute(unit, t, emit) {
  const began = t;
  const luck = unit.lane ? 0 : random(100);
  const turns = luck < 70 ? 1 : luck < 86 ? 2 : 3;
  const failed = luck >= 95;
  const usage = { input: 0, cached: 0, output: 0 };
  const error = 'expected a rejection, got undefined';
  let lane = unit.lane ?? CHEAP;
  emit(t, 'unit.started', { ...lane, source: 'flag' });
  for (let turn = 1; turn <= turns; turn++) {
    if (turn === 2) emit(t, 'unit.repairing', { reason: 'verify', text: error });
    if (turn === 3) emit(t, 'unit.escalated', { reason: 'verify', text: error, ...(lane = STRONG) });
    t += (turn === 2 ? 7000 : 16000) + random(22000);
    const cached = 9000 + random(20000);
    const spent = { input: cached + 4000 + random(9000), cached, output: 600 + random(2200) };
    for (const name in usage) usage[name] += spent[name];
    emit(t, 'unit.usage', { ...lane, usage: spent });
  }
  sums.units++;
  sums[failed ? 'failed' : ['first_try', 'after_repair', 'after_escalation'][turns - 1]]++;
  sums.fresh += usage.input - usage.cached;
  sums.cached += usage.cached;
  sums.output += usage.output;
  const edit = unit.file && { files: [unit.file], changed: 1, added: 4, removed: 6, verify: failed ? 'fail' : 'pass' };
  const outcome = failed ? { status: 'failed', reason: 'verify', error } : { status: 'ok', applied: Boolean(edit) };
  const summary = edit ? 'Replaced the callbacks with async functions.' : 'Ten modules still take callbacks.';
  return [{ id: unit.id, ...outcome, summary, ...edit, ...lane, attempts: turns, usage, ms: t - began }, t];
}

function writeRun(index) {
  const run = `r${Array.from({ length: 7 }, () => '23456789abcdefghjkmnpqrstuvwxyz'[random(31)]).join('')}`;
  const dir = `${state}/runs/${run}`;
  const events = [];
  const add = (t, event, more) => events.push({ kind: 'event', v: 1, event, t, run, ...more });
  const free = Array(SLOTS).fill(0);
  const ends = new Map();
  const project = PROJECTS[index % PROJECTS.length];
  let failures = 0;
  fs.mkdirSync(dir, { recursive: true });
  const args = ['--steps', 'async-port.json', '--model', 'cheap', '--escalate', 'strong', '--verify', 'npm test'];
  add(0, 'run.started', { program: 'ucx-pipeline', args, cwd: `/projects/${project[0]}`, session: `session-${index % 3}` });
  plan(Number(unitCount), project).forEach((unit, i) => {
    const emit = (t, event, more) => add(t, event, { id: unit.id, n: i + 1, ...more });
    const slot = free.indexOf(Math.min(...free));
    const ready = Math.max(0, ...[unit.after, ...(unit.needs ?? [])].map((id) => ends.get(id) ?? 0));
    emit(ready, 'unit.queued', { label: unit.label, phase: unit.phase, after: unit.after, needs: unit.needs });
    const [result, end] = execute(unit, Math.max(ready, free[slot]) + 300, emit);
    emit(end, 'unit.ended', { result: { run, ...result, dir: `${dir}/units/${i + 1}` }, bytes: 4000 + random(30000) });
    ends.set(unit.id, (free[slot] = end));
    failures += result.status !== 'ok';
    if (flag('files')) writeFiles(`${dir}/units/${i + 1}`, unit, result);
  });
  const length = Math.max(...free) + 200;
  add(length, 'run.ended', { status: failures ? 'failed' : 'ok', exit: failures ? 1 : 0, ms: length });
  const stop = index === 0 && flag('running') ? Math.round(length * 0.72) : length;
  const start = Date.now() - stop - (index % 90) * 7 * 3600 * 1000;
  let running = 0;
  const lines = events.filter((event) => event.t <= stop).sort((a, b) => a.t - b.t).map((event) => {
    running += { 'unit.started': 1, 'unit.ended': -1 }[event.event] ?? 0;
    return `${JSON.stringify({ ...event, t: start + event.t, running })}\n`;
  });
  fs.writeFileSync(`${dir}/journal.jsonl`, lines.join(''));
  fs.utimesSync(`${dir}/journal.jsonl`, new Date(start + stop), new Date(start + stop));
}

for (let index = 0; index < Number(runCount); index++) writeRun(index);
console.log(JSON.stringify(sums));
