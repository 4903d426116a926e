const event = (subagent_type, size) => JSON.stringify({ hook_event_name: 'PreToolUse', session_id: 'bench',
  tool_name: 'Agent', tool_input: { description: 'a task', prompt: `${Math.random()}${'Write it. '.repeat(size * 100)}`, subagent_type } });

module.exports = {
  title: 'ucx-hook on a subagent that it denies (it saves the prompt), and on one that it keeps',
  unit: 'KB of prompt',
  sizes: [2, 20],
  rounds: 41,
  prepare: ({ sh }) => sh('ucx-resolve'),
  before({ size, write }) {
    write('../denied', event('general-purpose', size));
    write('../kept', event('code-reviewer', size));
  },
  commands: {
    ours: { run: ['ucx-hook'], stdin: '../denied' },
    kept: { run: ['ucx-hook'], stdin: '../kept' },
    true: { run: ['/bin/true'], stdin: '../denied' },
  },
  check: ({ name, stdout }) => stdout.includes('"deny"') === (name === 'ours'),
  targets: [
    { what: 'time over /bin/true', size: 2, value: (at) => at.ours.wall / at.true.wall, atMost: 2.5 },
  ],
};
