// The plugin's module: it serves Claude Code's subagents with Codex workers. ucx-hook makes every decision.
import { passLimits, registerLimits } from './limits.js';
import { ask } from './programs.js';
import { joinGroup, noteReply, registerReports } from './reports.js';
import { cancelServed, followCommand, registerRuns } from './runs.js';
import { CALL_ID, newJob, serve, steer } from './serve.js';

const jobs = new Map(); // by agent id
const starting = new Set();

// Tells the PreToolUse hook, which runs next, that it need not deny what this module can serve.
async function announce($) {
  await $.env.set('UCX_MODULE_SESSION', await $.session.id());
  await passLimits($);
}

// What workers were asked and have answered for an agent that gets a further message.
function historyOf(job) {
  if (!job || job.onClaude) return undefined;
  const requests = [job.prompt, ...(job.messages ?? [])].map((text) => `Request:\n${text}`);
  return [job.call.history, ...requests, `Result:\n${job.outcome?.text ?? 'It was stopped.'}`].filter(Boolean).join('\n\n');
}

async function spawn($, e, next) {
  const call = {
    tool_name: e.workflow ? 'Workflow' : 'Agent',
    tool_input: { prompt: e.prompt, description: e.description, subagent_type: e.subagentType, model: e.model },
    cwd: await $.session.cwd(),
    permission_mode: e.permissionMode,
    provider: e.provider.plugin,
    teammate: e.isTeammate,
    resumed: Boolean(e.resume),
    history: historyOf(jobs.get(e.resume?.agentId)),
  };
  const { deny, served, notice, prompt = e.prompt } = await ask($, 'ModuleSpawn', call);
  if (deny) return { deny };
  if (notice) $.ui.log(notice);
  jobs.delete(e.resume?.agentId);
  const groups = served && e.background && !e.resume && (await $.agent.limits()).isBackgroundEnabled;
  const started = await next({ ...e, prompt });
  if (!served || !started.agentId) return started;
  jobs.set(started.agentId, { ...newJob(call, e.name), prompt });
  if (groups) joinGroup(e, started.agentId, jobs.get(started.agentId));
  return started;
}

export function register(on) {
  registerLimits(on);
  registerRuns(on);
  registerReports(on);

  on('tool.call', { tool: 'Agent' }, async ($, e, next) => {
    await announce($);
    return next(e);
  });

  on('tool.call', { tool: 'Workflow' }, async ($, e, next) => {
    await announce($);
    const { script, notice } = await ask($, 'ModuleScript', { tool_name: 'Workflow', tool_input: e });
    if (notice) $.ui.log(notice);
    return next(script ? { ...e, script, scriptPath: undefined, name: undefined } : e);
  });

  on('agent.spawn', ($, e, next) => {
    const started = spawn($, e, next).finally(() => starting.delete(started));
    starting.add(started);
    return started;
  });

  on('turn.step', async function* ($, e, next) {
    noteReply(e.agentId);
    // An agent's first step can come before its spawn has told us its id.
    if (e.agentId && e.index === 0) await Promise.allSettled([...starting]);
    const job = jobs.get(e.agentId);
    return yield* job && !job.onClaude ? serve($, e, next, job) : next(e);
  });

  on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    if (e.tool_use_id?.startsWith(CALL_ID)) return { result: { stdout: 'The run is over.', stderr: '', interrupted: false } };
    await passLimits($);
    return followCommand($, e, next);
  });

  on('tool.call', { tool: 'SendMessage' }, async ($, e, next) => {
    const [, job] = [...jobs].findLast(([id, { name }]) => [id, name].includes(e.to)) ?? [];
    const steered = job && typeof e.message === 'string' && await steer($, job, e.message);
    return steered ? { result: { success: true, message: `Message delivered to ${e.to}, which is still at work.` } } : next(e);
  });

  on('session.end', async ($, e, next) => {
    await cancelServed($);
    return next(e);
  });
}
