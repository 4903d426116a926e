export const meta = {
  name: 'task',
  description: 'Plan an investigation, run its phases read-only, and write one answer. args: {prompt}',
  phases: [{ title: 'Plan' }],
};

const prompt = args?.prompt ?? args;
if (typeof prompt !== 'string') throw new Error('give the task as args: {"prompt": "..."}');

const text = { type: 'string' };
const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const few = (items) => ({ type: 'array', items, minItems: 1, maxItems: 4 });
const PLAN = object({ phases: few(object({ title: text, agents: few(object({ title: text, focus: text })) })) });
const ask = (request, options) => agent(`Task: ${prompt}\n\n${request}`, { sandbox: 'read-only', ...options });

phase('Plan');
const plan = await ask(`Plan how to do this without changing any file. Phases run in order, and the agents of a phase
side by side. Use as few of both as the task needs: one agent is right for a simple task.

${await workspaceContext({ query: prompt, maxFiles: 0 })}`, { label: 'plan', schema: PLAN, effort: 'medium' });
if (!plan) throw new Error('the planner failed');
announcePlan(plan);

const notes = [];
const written = () => notes.map((note) => `## ${note.title}\n${note.answer ?? '(this agent failed)'}`).join('\n\n');
for (const { title, agents } of plan.phases) {
  phase(title);
  const earlier = notes.length ? `\n\nWhat the earlier phases found:\n${written()}` : '';
  const answers = await parallel(agents.map((member) => () => (
    ask(`Your part: ${member.focus}\nCite a file and line for each fact.${earlier}`, { label: member.title })
  )));
  notes.push(...agents.map((member, index) => ({ title: member.title, answer: answers[index] })));
}
if (notes.length === 1) return notes[0].answer;

phase('Synthesis');
return ask(`Answer the task from these notes. Keep their citations, and say what they leave open.\n\n${written()}`,
  { label: 'synthesis' });
