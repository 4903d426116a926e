// Each background agent that ends would wake Claude, which then reads the whole conversation again. So of the agents
// that one reply started, the last to end reports for all.
import { takeNews, withContext } from './runs.js';

const MAX_HELD_LENGTH = 40000; // more is delivered at once, lest Claude Code cut it
const open = new Map(); // the id of a loop -> the group of its latest reply
const members = new Map(); // by agent id
const waiting = new Map(); // agent id -> its job, while its report is held and Claude does not know
const launches = new Map(); // the id of an Agent call -> its agent's id, and whether that is the first of its group

export function noteReply(loop) {
  open.delete(loop);
}

// `job` is read when the agent reports.
export function joinGroup({ parentAgentId: loop, tool_use_id }, agentId, job) {
  launches.set(tool_use_id, { agentId, first: !open.has(loop) });
  if (!open.has(loop)) open.set(loop, { working: new Set(), held: new Map() });
  open.get(loop).working.add(agentId);
  members.set(agentId, { group: open.get(loop), job });
}

const nameOf = (job, agentId) => `Agent "${job.call.tool_input.description}" (${agentId})`;

// A worker's text must not pass for the report of another agent.
function headed({ job }, { agentId, status, text }) {
  const place = job.folder && job.folder !== job.call.cwd ? `, in the worktree ${job.folder}` : '';
  const body = text.replace(/^(?= *#+ *Agent ")/gm, '> ');
  return `## ${nameOf(job, agentId)}${status === 'completed' ? '' : ` ${status}`}${place}\n${body}`;
}

// A slow agent must not hide that the others have ended, so Claude hears of it when it is awake anyway. Their text
// stays out, since Claude trusts context more than it should a worker.
function takeWaiting() {
  const lines = [...waiting].map(([agentId, job]) => {
    const early = job.run && !job.onClaude ? ` To read it now: ucx-job answers ${job.run}` : '';
    return `${nameOf(job, agentId)} has ended. Its report comes when those started with it have ended or are stopped.${early}`;
  });
  waiting.clear();
  return lines;
}

// Claude Code words each launch in the same kilobyte, which Claude need read only once. The transcript that it names
// holds nothing of a worker's.
function shortened(block) {
  const { agentId, first } = launches.get(block.tool_use_id) ?? {};
  launches.delete(block.tool_use_id);
  const text = block.content?.[0]?.text;
  if (!agentId || !text?.startsWith('Async agent launched')) return block;
  const content = first ? text.replace(/\noutput_file: .*\n.*transcript.*/, '\nAgents that were started together may report in one notification.')
    : `Launched too. agentId: ${agentId}`;
  return { ...block, content };
}

export function registerReports(on) {
  on('session.append', { door: 'tool-result', origin: { tool: 'Agent' } }, ($, e, next) => (
    next(launches.size ? { ...e, message: { ...e.message, content: e.message.content.map(shortened) } } : e)));

  on('prompt.submit', async ($, e, next) => next(withContext(e, [...await takeNews($), ...takeWaiting()])));

  on('agent.report', async ($, e, next) => {
    const member = members.get(e.agentId);
    if (!member) return next(e);
    members.delete(e.agentId);
    const report = await next(e);
    const news = e.status === 'completed' ? [] : await takeNews($);
    const text = [report.text, ...news].filter(Boolean).join('\n');
    const { working, held } = member.group;
    working.delete(e.agentId);
    const own = headed(member, { ...e, text });
    const reports = [...held.values(), own];
    // A warning of auto mode's belongs to this report, and would not come with another agent's.
    if (working.size && !report.warning && !e.copiedTo && reports.join('').length <= MAX_HELD_LENGTH) {
      held.set(e.agentId, own);
      waiting.set(e.agentId, member.job);
      return { consumed: 'It comes with the report of the last agent of its group.' };
    }
    if (!held.size) return { text };
    for (const agentId of held.keys()) waiting.delete(agentId);
    held.clear();
    return { text: [`These ${reports.length} agents have ended; no other notice comes for them.`, ...reports].join('\n\n') };
  });
}
