// The engine's entry point: the body of a function that gets the engine's `native` calls and returns its handlers.
'use strict';

const modules = new Map();

function require(name) {
  if (!modules.has(name)) {
    const body = native.config(`workflow/${name}.js`);
    modules.set(name, native.evaluate(`(function (native, require) {${body}\n})`, name)(native, require));
  }
  return modules.get(name);
}

const host = require('host');
const source = require('source');
const timers = require('timers');
require('realm');

let running = null;

function finish(outcome) {
  host.tell('end', outcome);
  running = null;
}

async function run(order) {
  running = order;
  try {
    const value = await require('language').run(order);
    try {
      finish({ value });
    } catch (error) {
      finish({ error: `${order.file}: the result cannot be written as JSON: ${error.message}` });
    }
  } catch (error) {
    finish({ error: source.explain(error, order.file) });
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

  // All that could run has run. Returns the milliseconds until `wake` is due, or -1.
  rest(now) {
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
