// Stands in for the model of one agent. No step of it is a request to Claude, unless the worker hands back.
//
// The first step starts a detached ucx-worker by a Bash call, so that the user's permission check applies, and then
// waits for the run, which the Bash tool's time limit therefore does not bound. The call is made as the main
// conversation, since the agent may have no Bash tool.
import { folders } from './limits.js';
import { ask, run } from './programs.js';
import { startServing, stopServing } from './runs.js';

export const CALL_ID = 'toolu_ucx_';
const FAILED = 'ultracodex-failed:'; // lib/hook/bridge.js turns such an answer into null
const STILL_RUNNING = 124;
const PULSE_MS = 1000;
const LAUNCH_WAIT_MS = 5000; // half of the time that a hook is given

export function newJob(call, name) {
  return { call, name, steps: 0, launch: Promise.withResolvers() };
}

async function launch($, job, signal) {
  job.folder = await $.session.cwd();
  const { input, refused } = await ask($, 'ModuleLaunch', { ...job.call, cwd: job.folder });
  if (!input) return { onClaude: true };
  folders.set(job, job.folder);
  const result = await $.agent.call({ tool: 'Bash', input }, { signal }).finally(() => folders.delete(job));
  const said = result.text ?? result.deny ?? '';
  job.run = /"kind":"launch".*?"run":"(\w+)"/.exec(said)?.[1];
  return job.run ? undefined : { text: refused + said };
}

async function follow($, job, signal) {
  const cancel = () => {
    stopServing(job.run, false);
    return run($, ['ucx-job', 'cancel', job.run]).catch(() => {});
  };
  startServing(job.run);
  signal.addEventListener('abort', cancel);
  try {
    if (signal.aborted) await cancel();
    while ((await run($, ['ucx-job', 'wait', job.run, '--timeout', '9m'])).exitCode === STILL_RUNNING);
    const outcome = await ask($, 'ModuleResult', { ...job.call, run: job.run });
    if ('trouble' in outcome) throw new Error(outcome.trouble);
    if (!signal.aborted) stopServing(job.run, true);
    return outcome;
  } catch (error) {
    if (!signal.aborted) await cancel();
    return { text: `${FAILED} Run ${job.run} could not be followed: ${error.message}` };
  } finally {
    signal.removeEventListener('abort', cancel);
  }
}

async function work($, job, signal) {
  const early = await launch($, job, signal).catch((error) => ({ text: `${FAILED} ${error.message}` }));
  job.launch.resolve();
  return early ?? follow($, job, signal);
}

// What `promise` gives, or undefined after `ms`.
function within($, ms, promise) {
  const late = Promise.withResolvers();
  const timer = $.clock.after(ms, () => late.resolve());
  return Promise.race([promise, late.promise]).finally(() => timer.cancel());
}

// One reply of the agent's model: a call of the tool `name`, or else `text`.
async function* reply(e, { name, input, text = '' }) {
  const stopReason = name ? 'tool_use' : 'end_turn';
  yield { kind: 'text', index: 0, text };
  if (name) {
    yield { kind: 'tool', index: 1, id: `${CALL_ID}${e.turnId.replaceAll('-', '')}_${e.index}`, name };
    yield { kind: 'input', index: 1, json: JSON.stringify(input) };
  }
  yield { kind: 'stop', stopReason, usage: null };
  return { turnId: e.turnId, index: e.index, answer: text, toolUses: name ? [{ name, input }] : [], stopReason, usage: null };
}

// A note reaches the model only after a round of tools, so this makes one. reroute.js answers the call.
async function handBack($, e, job) {
  job.onClaude = true;
  await $.session.append({ agentId: e.agentId, message: { type: 'user', content: [{ type: 'text', text: job.outcome.hand_back }] } });
  return { text: 'I gave this task to a Codex worker.', name: 'Bash', input: { command: `ucx-job status ${job.run}` } };
}

export async function* serve($, e, next, job) {
  const step = ++job.steps;
  const working = job.outcome ? undefined : work($, job, next.signal);
  // Claude Code ends a step that yields nothing for long.
  while (!(job.outcome ??= await within($, PULSE_MS, working))) yield { kind: 'text', index: 0, text: '' };
  const { text, value, hand_back, onClaude } = job.outcome;
  if (onClaude) {
    job.onClaude = true;
    return yield* next(e);
  }
  if (hand_back) return yield* reply(e, await handBack($, e, job));
  if (step === 1 && value) return yield* reply(e, { text: 'Done.', name: 'StructuredOutput', input: value });
  // In auto mode Claude Code wants a report through this tool, and asks again if it was only said.
  if (step === 2 && job.call.tool_name === 'Agent') return yield* reply(e, { text: 'Done.', name: 'SubagentHandback', input: { message: text } });
  return yield* reply(e, { text });
}

// Whether the worker took it. If not, Claude Code keeps the message, and resumes the agent with it.
export async function steer($, job, message) {
  await within($, LAUNCH_WAIT_MS, job.launch.promise);
  if (!job.run || job.outcome) return false;
  const { exitCode } = await run($, ['ucx-job', 'steer', '--', job.run, 'u1', message]);
  if (exitCode === 0) (job.messages ??= []).push(message);
  return exitCode === 0;
}
