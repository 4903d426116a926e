export const meta = {
  name: 'judge',
  description: 'Make competing read-only attempts at a task, and have a panel score them. args: {task, criteria}',
  phases: [{ title: 'Attempt' }, { title: 'Judge' }],
};

const {
  task,
  angles = ['the simplest thing that works', 'the least risk', 'the best result for its users'],
  criteria = ['correctness', 'completeness', 'simplicity'],
  ...unknown
} = typeof args === 'string' ? { task: args } : args ?? {};
if (!task) throw new Error('give the task as args: {"task": "..."}');
if (Object.keys(unknown).length) throw new Error(`args takes task, angles and criteria, not ${Object.keys(unknown)}`);

phase('Attempt');
const attempts = (await pipeline([angles].flat(), async (angle) => {
  const answer = await agent(`${task}\n\nAim for ${angle}. Put all of your work in your answer.`,
    { label: angle, sandbox: 'read-only' });
  return answer && { angle, answer };
})).filter(Boolean);
if (!attempts.length) throw new Error('every attempt failed');

phase('Judge');
const mark = { type: 'integer', minimum: 0, maximum: 10 };
const scores = { type: 'array', items: mark, minItems: attempts.length, maxItems: attempts.length };
const schema = { type: 'object', properties: { reason: { type: 'string' }, scores }, required: ['reason', 'scores'] };
const shown = attempts.map(({ answer }, index) => `## Attempt ${index + 1}\n${answer}`).join('\n\n');
const votes = (await pipeline([criteria].flat(), (criterion) => agent(
  `Score each attempt, in order, from 0 to 10 for ${criterion} alone. Check what it claims.

Task: ${task}\n\n${shown}`,
  { label: criterion, sandbox: 'read-only', schema },
))).filter(Boolean);
if (!votes.length) throw new Error('every judge failed');

const mean = (index) => votes.reduce((sum, vote) => sum + vote.scores[index], 0) / votes.length;
const [winner, ...rest] = attempts
  .map((attempt, index) => ({ ...attempt, score: mean(index) }))
  .sort((a, b) => b.score - a.score);
return { winner, others: rest.map(({ angle, score }) => ({ angle, score })), reasons: votes.map((vote) => vote.reason) };
