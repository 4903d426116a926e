// Each background agent that ends would wake Claude, which then reads the whole conversation again. So of the agents
// that one reply started, the last to end reports for all.
import { takeNews } from './runs.js';

const MAX_HELD_LENGTH = 40000; // more is delivered at once, lest Claude Code cut it
const open = new Map(); // the id of a loop -> the group of its latest reply
const members = new Map(); // by agent id
const launches = new Map(); // the id of an Agent call -> its agent's id, and whether that is the first of its group

export function noteReply(loop) {
  open.delete(loop);
}

// `job` is read when the agent reports.
export function joinGroup({ parentAgentId: loop, tool_use_id }, agentId, job) {
  launches.set(tool_use_id, { agentId, first: !open.has(loop) });
  if (!open.has(loop)) open.set(loop, { working: new Set(), held: [] });
  open.get(loop).working.add(agentId);
  members.set(agentId, { group: open.get(loop), job });
}

function headed({ job }, { agentId, status, text }) {
  const place = job.folder && job.folder !== job.call.cwd ? `, in the worktree ${job.folder}` : '';
  return `## Agent "${job.call.tool_input.description}" (${agentId})${status === 'completed' ? '' : ` ${status}`}${place}\n${text}`;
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
    // A warning of auto mode's belongs to this report, and would not come with another agent's.
    if (working.size && !report.warning && !e.copiedTo && [...held, own].join('').length <= MAX_HELD_LENGTH) {
      held.push(own);
      return { consumed: 'It comes with the report of the last agent of its group.' };
    }
    if (!held.length) return { text };
    return { text: [`These ${held.length + 1} agents have ended; no other notice comes for them.`, ...held.splice(0), own].join('\n\n') };
  });
}
