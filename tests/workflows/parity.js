// Runs under Claude Code's Workflow tool and under ucx-workflow, which must give the same value.
export const meta = {
  name: 'parity',
  description: 'Fan-out, a pipeline, failing stages, schemas and nesting',
  phases: [{ title: 'Fan out' }, { title: 'Stages', detail: 'two for each item' }],
}

const thrown = (work) => Promise.resolve().then(work).then(() => false, () => true)
const COUNT = {
  type: 'object',
  properties: { count: { type: 'integer' }, note: { type: 'string' }, tags: { type: 'array', items: { type: 'string' } } },
  required: ['count', 'tags'],
}

phase('Fan out')
const fanOut = await parallel(args.words.map((word) => () => agent(`SAY_${word}`, { label: word, model: 'haiku' })))

phase('Stages')
const staged = await pipeline(
  args.words,
  (word) => agent(`SAY_${word}`, { agentType: 'Explore' }),
  async (answer, word, index) => {
    if (index === 1) throw new Error('this item is dropped')
    return index === 2 ? null : `${answer}, then ${await agent('SAY_MORE', { phase: 'Stages', colour: word })}`
  },
  (answer, word, index) => [answer, word, index],
)
log('staged')

return {
  fanOut,
  staged,
  counted: await agent('GIVE_COUNT', { schema: COUNT }),
  nested: await workflow('parity-child', { word: 'ONE' }),
  byPath: await workflow({ scriptPath: '.claude/workflows/child.js' }, { word: 'TWO' }),
  plainValues: await pipeline([1, null, 0, ''], (item) => item, (item) => typeof item),
  noStages: await pipeline([1, 2]),
  thunks: await parallel([() => 0, async () => { throw new Error('no') }, () => [agent.length >= 0]]),
  budget: [budget.total, String(budget.remaining()), typeof budget.spent()],
  timer: await new Promise((resolve) => globalThis.setTimeout(() => resolve('rang'), 1)),
  date: new Date(0).toISOString(),
  absent: ['require', 'process', 'fetch'].map((name) => typeof globalThis[name]),
  throws: {
    promises: await thrown(() => parallel([Promise.resolve(1)])),
    stage: await thrown(() => pipeline([1], 2)),
    tooMany: await thrown(() => parallel(Array(4097).fill(() => 1))),
    unknownWorkflow: await thrown(() => workflow('missing')),
    unknownType: await thrown(() => agent('SAY_ONE', { agentType: 'missing' })),
    clock: await thrown(() => [Date][0].now()),
    random: await thrown(() => [Math][0].random()),
    sloppy: await thrown(() => { Object.freeze([])[0] = 1 }),
  },
}
