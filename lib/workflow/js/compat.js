// The names that scripts for other Codex workflow runners expect. Graphs, votes and the rule that ends a loop are
// ucx-pipeline's, reached through the host.
'use strict';

const host = require('host');
const report = require('report');
const { located } = require('source');

const schema = (name) => JSON.parse(native.config(`steps/${name}.json`));
const WORKER_SCHEMA = schema('answer');
const VERDICT_SCHEMA = schema('refutation');

const camel = (name) => name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
const camelKeys = (options) => Object.fromEntries(
  Object.entries(options ?? {}).map(([name, value]) => [camel(name), value]));

// A worker of the Ultracode plugin answers in the default schema, and reads only, unless it has a worktree, where its
// change stays. Its `agentType` is only a label.
function asPeer(options) {
  const { agentType, schema: given = WORKER_SCHEMA, ...rest } = options ?? {};
  const access = rest.isolation === 'worktree'
    ? { apply: rest.apply ?? false } : { sandbox: rest.sandbox ?? 'read-only' };
  return { ...rest, ...access, label: rest.label ?? agentType, schema: given ?? undefined };
}

function hash(value) {
  const sorted = (_, member) => (member?.constructor === Object
    ? Object.fromEntries(Object.keys(member).sort().map((name) => [name, member[name]])) : member);
  return `sha256:${native.sha256(typeof value === 'string' ? value : JSON.stringify(value ?? null, sorted))}`;
}

function recordOf(result) {
  const status = { ok: 'completed', cancelled: 'cancelled' }[result.status] ?? 'failed';
  const { input = 0, cached = 0, output = 0 } = result.usage ?? {};
  const usage = { input_tokens: input, cached_input_tokens: cached, output_tokens: output,
    total_tokens: input + output };
  return { ...result, status, result: result.value, usage, duration_ms: result.ms, thread_id: result.thread };
}

async function loopUntilDry(spawn, makePrompt, options, ctx) {
  const { dryRounds, maxRounds, dedupe, dedupeFindings, dedupeSources, isDry, extractItems, dedupeKey, seen: known,
    state = {}, ...fields } = camelKeys(options);
  const seen = known instanceof Set ? known : new Set(Array.from(known ?? [], String));
  let { loop, more } = await host.ask('loop', { dryRounds, maxRounds, seen: [...seen] });
  Object.assign(state, { collected: [], seen, seenList: [...seen], round: 0, consecutiveDry: 0 });
  while (more) {
    let result;
    try {
      const prompt = await makePrompt(state.round, ctx, state);
      result = await spawn(prompt, asPeer({ label: `round ${state.round + 1}`, ...fields }));
    } catch (error) {
      if (!error?.spent) throw error;
      report.log(`loopUntilDry stopped after ${state.round} rounds: ${error.message}`);
      break;
    }
    const answer = result.value;
    const compared = answer !== null && (dedupe || dedupeFindings || dedupeSources);
    const items = compared && (extractItems ? extractItems(answer) : await host.ask('items', { answer }));
    const keys = dedupeKey && items?.map?.((item) => String(dedupeKey(item) ?? ''));
    const dry = isDry && (answer === null || Boolean(isDry(answer)));
    const judged = await host.ask('round', { loop, answer, items, keys, dry });
    judged.fresh.forEach((key) => seen.add(key));
    if (!judged.streak) state.collected.push(answer);
    more = judged.more;
    Object.assign(state, { round: judged.round, consecutiveDry: judged.streak, seenList: [...seen],
      lastResult: recordOf(result), lastValue: answer });
  }
  return state.collected;
}

// Adds the names to `scope`.
function extend(scope, { spawn, placed, titled, refusable, cwd }) {
  const ctx = { budget: scope.budget, cwd };
  const withPhases = (steps) => (Array.isArray(steps) ? steps.map(placed) : steps);
  const spawnWorker = refusable(async (prompt, options) => recordOf(await spawn(prompt, asPeer(options))));

  function announcePhasePlan(plan) {
    const phase = titled(plan?.title ?? plan?.id ?? plan);
    report.event('phase.planned', { phase, text: plan?.goal ?? plan?.detail, units: plan?.agents?.length });
  }

  scope.agent.create = (defaults) => ({
    run: (prompt, options) => scope.agent(prompt, { ...defaults, ...options }),
    spawn: (prompt, options) => spawnWorker(prompt, { ...defaults, ...options }),
  });

  Object.assign(scope, {
    ctx,
    WORKER_SCHEMA,
    VERDICT_SCHEMA,
    hash,
    spawnWorker,
    announcePhasePlan,

    announcePlan(plan) {
      const phases = Array.isArray(plan?.phases) ? plan.phases : [];
      const units = phases.flatMap((phase) => phase?.agents ?? []).length;
      report.event('run.planned', { text: plan?.rationale, units });
      phases.forEach(announcePhasePlan);
    },

    workspaceContext: located(async (options) => host.ask('workspace', { ...options })),

    fanout: refusable(async (work, options) => {
      const { workers, ...fields } = placed(options);
      if (!Array.isArray(work)) return host.ask('fanout', { task: work, workers, fields });
      return work.length ? host.ask('fanout', { steps: work, fields }) : [];
    }),

    dag: refusable(async (steps) => host.ask('dag', { steps: withPhases(steps?.steps ?? steps) })),

    loopUntilDry: refusable((makePrompt, options) => loopUntilDry(spawn, makePrompt, options, ctx)),

    adversarialVerify: refusable(async (findings, options) => {
      const { skeptics, lenses, context, describe, ...fields } = placed(options);
      const all = [findings ?? []].flat();
      const descriptions = describe && all.map((finding) => String(describe(finding)));
      const places = await host.ask('vote', { findings: all, descriptions, skeptics, lenses,
        context: context && report.show(context), fields });
      return places.map((place) => all[place]);
    }),
  });
  const all = { ...scope, cwd };
  return Object.assign(scope, { context: all, orchestrator: all });
}

return { asPeer, extend };
