// The engine's entry point: the body of a function that gets the engine's `native` calls and returns its handlers.
'use strict';

const modules = new Map();

function require(name) {
  if (!modules.has(name)) {
    const body = native.config(`workflow/js/${name}.js`);
    modules.set(name, native.evaluate(`(function (native, require) {${body}\n})`, name)(native, require));
  }
  return modules.get(name);
}

const host = require('host');
const source = require('source');
const timers = require('timers');
require('realm');

let running = null;

// The script's outcome is told once all is at rest, so that an error that nothing awaited is known by then.
let outcome = null;

function finish(ending) {
  try {
    host.tell('end', ending);
  } catch (error) {
    host.tell('end', { error: `${running.file}: the result cannot be written as JSON: ${error.message}` });
  }
  running = null;
}

async function run(order) {
  running = order;
  try {
    outcome = { value: await require('language').run(order) };
  } catch (error) {
    outcome = { error: source.explain(error, order.file) };
  }
}

function inspect(script) {
  try {
    host.tell('inspected', { meta: source.compile(script, require('language').names()).meta });
  } catch (error) {
    host.tell('inspected', { error: source.explain(error, script.file) });
  }
}

let received = 0;

return {
  receive(now, line) {
    const message = JSON.parse(line);
    received++;
    timers.setClock(now);
    if (message.op === 'run') run(message);
    else if (message.op === 'inspect') inspect(message);
    else host.settle(message);
  },

  wake(now) {
    timers.setClock(now);
    timers.fire();
  },

  unhandled(promise, error) {
    if (running) require('report').failure(error, 'a promise that nothing awaits');
  },

  // All that could run has run. Returns the milliseconds until `wake` is due, or -1.
  rest(now) {
    if (running && outcome) finish(outcome);
    if (!running) return -1;
    const delay = timers.delay(now);
    if (delay < 0 && !host.awaited()) {
      finish({ error: `${running.file}: the script awaits a promise that nothing is left to settle` });
    } else if (running.dryRun) {
      host.tell('resting', { received });
    }
    return delay;
  },
};
