// Serves Claude Code's subagents with Codex workers, by standing in for their model. ucx-hook makes every decision.
//
// A served agent takes two steps, and neither is a request to Claude. The first is a Bash call that starts a detached
// ucx-worker, so the user's permission check applies; this module holds that call open until the run ends, which the
// Bash tool's time limit therefore does not bound. The second step is the answer.

const FAILED = 'ultracodex-failed:'; // lib/hook/bridge.js turns such an answer into null
const CALL_ID = 'toolu_ucx_';
const STILL_RUNNING = 124;
const FILED = ['user', 'project', 'local'];
const MAX_VARIABLE_LENGTH = 30000; // a much longer one would keep every command from starting
const jobs = new Map(); // by agent id
const starting = new Set();

function run($, argv, stdin) {
  const env = { CLAUDE_PLUGIN_ROOT: $.plugin.root };
  return $.process.run([`${$.plugin.root}/bin/${argv[0]}`, ...argv.slice(1)], { stdin, env, timeoutMs: 600000 });
}

async function ask($, hook_event_name, call) {
  const event = { hook_event_name, session_id: await $.session.id(), cwd: await $.session.cwd(), ...call };
  return JSON.parse((await run($, ['ucx-hook'], JSON.stringify(event))).stdout || '{}');
}

// The rules and hooks that no settings file of the user's or the project's shows, as lib/rights/claude_session.h has them.
async function limits($) {
  const parts = [{ project: await $.session.root() }];
  const { value } = await $.state.get({ plugin: 'engine', key: 'rules' });
  const unfiled = (value?.rules ?? []).filter(({ behavior, source }) => behavior !== 'allow' && !FILED.includes(source));
  for (const [source, rules] of Map.groupBy(unfiled, (rule) => rule.source)) {
    const listed = (behavior) => rules.filter((rule) => rule.behavior === behavior).map(({ rule }) => rule);
    parts.push({ from: `its ${source} rules`, permissions: { deny: listed('deny'), ask: listed('ask') } });
  }
  for (const source of ['flag', 'policy']) {
    const { hooks } = await $.settings.read({ source });
    if (hooks) parts.push({ from: `its ${source} settings`, hooks });
  }
  return JSON.stringify(parts);
}

// Without them our programs still read the files, so a failure here must not stop the call.
async function passLimits($) {
  const text = await limits($).catch(() => '');
  if (text && text.length <= MAX_VARIABLE_LENGTH) await $.env.set('UCX_CLAUDE_LIMITS', text);
}

// Tells the PreToolUse hook, which runs next, that it need not deny what this module can serve.
async function announce($) {
  await $.env.set('UCX_MODULE_SESSION', await $.session.id());
  await passLimits($);
}

async function spawn($, e, next) {
  const earlier = jobs.get(e.resume?.agentId);
  const history = earlier?.outcome && [...earlier.history, `Request:\n${earlier.prompt}`, `Result:\n${earlier.outcome.text}`];
  const { deny, prompt = e.prompt, ...job } = await ask($, 'ModuleSpawn', {
    tool_name: e.workflow ? 'Workflow' : 'Agent',
    tool_input: { prompt: e.prompt, description: e.description, subagent_type: e.subagentType, model: e.model },
    permission_mode: e.permissionMode,
    custom: e.provider.plugin !== 'engine' || e.isTeammate,
    resumed: Boolean(e.resume),
    history: history?.join('\n\n'),
  });
  if (deny) return { deny };
  jobs.delete(e.resume?.agentId);
  const started = await next({ ...e, prompt });
  if (job.command && started.agentId) jobs.set(started.agentId, { ...job, prompt, name: e.name, history: history ?? [] });
  return started;
}

const failure = (text) => ({ text: `${FAILED} ${text.trim()}` });

async function collect($, job) {
  const printed = async (...form) => {
    const { stdout, stderr } = await run($, ['ucx-job', 'result', job.run, ...form]);
    return stdout || stderr;
  };
  const result = JSON.parse(/^\{.*/.exec(await printed())?.[0] ?? '{}');
  if (result.status !== 'ok') return failure(await printed('--brief'));
  if (job.returns === 'report') {
    // In a shared tree the changes may be a neighbour's, and this agent's product its answer.
    const answer = !result.changed || result.shared ? await printed('--answers') : '';
    return { text: answer + (result.changed ? await printed('--brief') : '(No file was changed.)') };
  }
  const text = await $.fs.read(`${result.dir}/answer`);
  return { text, value: job.returns === 'value' ? JSON.parse(text) : undefined };
}

async function finish($, job, launch, signal) {
  const said = launch.text ?? launch.deny ?? '';
  job.run = /"kind":"launch".*?"run":"(\w+)"/.exec(said)?.[1];
  if (!job.run) return failure(job.refused + said);
  const cancel = () => run($, ['ucx-job', 'cancel', job.run]).catch(() => {});
  signal.addEventListener('abort', cancel);
  try {
    if (signal.aborted) await cancel();
    while ((await run($, ['ucx-job', 'wait', job.run, '--timeout', '9m'])).exitCode === STILL_RUNNING);
    return await collect($, job);
  } catch (error) {
    await cancel();
    return failure(`Run ${job.run} could not be followed: ${error.message}`);
  } finally {
    signal.removeEventListener('abort', cancel);
  }
}

// One reply of the agent's model: a call of the tool `name`, or else `text`.
async function* reply(e, { name, input, text = '' }) {
  const stopReason = name ? 'tool_use' : 'end_turn';
  if (name) {
    yield { kind: 'tool', index: 0, id: `${CALL_ID}${e.turnId.replaceAll('-', '')}_${e.index}`, name };
    yield { kind: 'input', index: 0, json: JSON.stringify(input) };
  } else {
    yield { kind: 'text', index: 0, text };
  }
  yield { kind: 'stop', stopReason, usage: null };
  return { turnId: e.turnId, index: e.index, answer: text, toolUses: name ? [{ name, input }] : [], stopReason, usage: null };
}

function nextReply(job) {
  const step = job.steps = (job.steps ?? 0) + 1;
  if (step === 1) return { name: 'Bash', input: { command: job.command, description: 'Hand this task to a Codex worker' } };
  job.outcome ??= failure(job.refused);
  if (step === 2 && job.outcome.value) return { name: 'StructuredOutput', input: job.outcome.value };
  // In auto mode Claude Code wants a report through this tool, and asks again if it was only said.
  if (step === 3 && job.returns === 'report') return { name: 'SubagentHandback', input: { message: job.outcome.text } };
  return { text: job.outcome.text };
}

export function register(on) {
  on('tool.call', { tool: 'Agent' }, async ($, e, next) => {
    await announce($);
    return next(e);
  });

  on('tool.call', { tool: 'Workflow' }, async ($, e, next) => {
    await announce($);
    const { script } = await ask($, 'ModuleScript', { tool_name: 'Workflow', tool_input: e });
    return next(script ? { ...e, script, scriptPath: undefined } : e);
  });

  on('agent.spawn', ($, e, next) => {
    const started = spawn($, e, next).finally(() => starting.delete(started));
    starting.add(started);
    return started;
  });

  on('turn.step', async function* ($, e, next) {
    // An agent's first step can come before its spawn has told us its id.
    if (e.agentId && e.index === 0) await Promise.allSettled([...starting]);
    const job = jobs.get(e.agentId);
    return yield* job ? reply(e, nextReply(job)) : next(e);
  });

  on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    const job = jobs.get(e.agentId);
    await passLimits($);
    const launch = await next(e);
    if (job && e.tool_use_id?.startsWith(CALL_ID)) job.outcome = await finish($, job, launch, next.signal);
    return launch;
  });

  // A running worker would never see the message.
  on('tool.call', { tool: 'SendMessage' }, ($, e, next) => {
    const busy = [...jobs].some(([id, job]) => !job.outcome && [id, job.name].includes(e.to));
    return busy ? { deny: 'That agent is a Codex worker, which takes messages only once it has finished.' } : next(e);
  });

  on('session.end', async ($, e, next) => {
    const running = [...jobs.values()].filter((job) => job.run && !job.outcome);
    await Promise.allSettled(running.map((job) => run($, ['ucx-job', 'cancel', job.run])));
    return next(e);
  });
}
