// What a script tells the run's journal.
'use strict';

const MAX_EVENTS = 10000;
const MAX_TEXT = 4096;
const LOG_IS_FULL = `after ${MAX_EVENTS} lines, the rest of the log is dropped`;

const host = require('host');
const failures = new WeakSet();
let events = 0;
let failed = false;

function show(value) {
  try {
    return (value instanceof Object && !(value instanceof Error) && JSON.stringify(value)) || String(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

function event(name, { text, phase, units }) {
  const cut = (value) => (value === undefined || value === null ? undefined : show(value).slice(0, MAX_TEXT));
  if (++events <= MAX_EVENTS) host.tell('event', { event: name, text: cut(text), phase: cut(phase), units });
  if (events === MAX_EVENTS) host.tell('event', { event: 'log', text: LOG_IS_FULL });
}

const log = (...values) => event('log', { text: values.map(show).join(' ') });

// An error that the script survives. The run fails with the first.
function failure(error, within) {
  if (failures.has(error)) return;
  if (error instanceof Object) failures.add(error);
  const text = require('source').explain(error) + (within ? ` (in ${within})` : '');
  log(text);
  if (!failed) host.tell('fail', { text: text.slice(0, MAX_TEXT) });
  failed = true;
}

return { show, event, log, failure };
