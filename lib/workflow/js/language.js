// The names that a script sees, as Claude Code's Workflow tool defines them.
'use strict';

const MAX_ITEMS = 4096;

const host = require('host');
const compat = require('compat');
const report = require('report');
const { compile, located } = require('source');
const timers = require('timers');

const console = Object.fromEntries(['log', 'info', 'debug', 'warn', 'error'].map((name) => [name, report.log]));

function eachOf(name, items, work) {
  if (!Array.isArray(items)) throw new TypeError(`${name}() expects an array`);
  if (items.length > MAX_ITEMS) throw new RangeError(`${name}() takes at most ${MAX_ITEMS} items, not ${items.length}`);
  return Promise.all(Array.from(items, async (item, index) => {
    try {
      return await work(item, index);
    } catch (error) {
      report.failure(error, `${name}[${index}]`);
      return null;
    }
  }));
}

const isFunction = (value) => typeof value === 'function';

const parallel = located(async (thunks) => {
  if (!Array.isArray(thunks) || !thunks.every(isFunction)) {
    throw new TypeError('parallel() expects an array of functions; wrap each call as () => agent(...)');
  }
  return eachOf('parallel', thunks, (thunk) => thunk());
});

const pipeline = located(async (items, ...stages) => {
  if (!stages.every(isFunction)) throw new TypeError('each stage of pipeline() must be a function');
  return eachOf('pipeline', items, async (item, index) => {
    let value = await item;
    for (const stage of stages) {
      if (value === null) break;
      value = await stage(value, item, index);
    }
    return value;
  });
});

// Agents run outside the engine. A call that the host refuses is an error in the script, and fails the run.
const refusable = (action) => {
  const call = located(action);
  return (...values) => call(...values).catch((error) => {
    if (!error?.spent) report.failure(error);
    throw error;
  });
};

// Looking a name up reads every saved workflow, so it is done once. A path is read anew: an agent may have written it.
const named = new Map();

function load(reference) {
  if (typeof reference !== 'string') return host.ask('load', { ...reference });
  if (reference.includes('\n')) return host.ask('load', { source: reference });
  if (/\/|\.m?js$/.test(reference)) return host.ask('load', { scriptPath: reference });
  if (!named.has(reference)) named.set(reference, host.ask('load', { name: reference }));
  return named.get(reference);
}

function scopeOf(order, args, child) {
  let title = child;
  const titled = (name) => (child ? `${child}: ${name}` : String(name));
  const placed = (options) => ({ ...options, phase: options?.phase ? titled(options.phase) : title });

  // Gives the unit's result, with its whole answer as `value`.
  async function spawn(prompt, options) {
    if (typeof (options ?? {}) !== 'object') throw new TypeError("an agent's options must be an object");
    const result = await host.ask('agent', { ...placed(options), prompt: report.show(prompt ?? '') });
    if (result.reason === 'invalid') throw new Error(result.error);
    if (result.reason === 'budget') throw Object.assign(new Error(result.error), { spent: true });
    return result;
  }

  const plain = order.dialect === 'ultracode' ? compat.asPeer : (options) => options;
  const total = order.budget || null;
  const scope = {
    args,
    agent: refusable(async (prompt, options) => (await spawn(prompt, plain(options))).value),
    parallel,
    pipeline,
    phase(name) {
      title = name ? titled(name) : child;
      if (name) report.event('phase.started', { phase: title });
    },
    log: report.log,
    console,
    ...timers.globals,
    budget: Object.freeze({
      total,
      spent: host.spent,
      remaining: () => (total ? Math.max(0, total - host.spent()) : Infinity),
      ...order.limits,
    }),
    workflow: located(async (reference, values) => {
      if (child) throw new Error('workflow() nests one level only');
      return start(order, await load(reference), values === undefined ? reference.args : values, true);
    }),
  };
  return compat.extend(scope, { spawn, placed, titled, refusable, cwd: order.cwd });
}

const names = () => Object.keys(scopeOf({}));

function start(order, script, args, nested) {
  const { meta, start: body } = compile(script, names());
  const scope = scopeOf(order, args, nested ? String(meta?.name ?? script.name) : undefined);
  if (!nested) {
    Object.assign(globalThis, scope);
    if (meta?.description) report.event('run.planned', { text: meta.description });
  }
  if (Array.isArray(meta?.phases)) meta.phases.forEach(scope.announcePhasePlan);
  return body(scope);
}

return { names, run: (order) => start(order, order, order.args, false) };
