// What the cases that run a batch share. The prompts are in ../tasks, one on each line.
const EXEC = ['codex', 'exec', '--sandbox', 'workspace-write'];

module.exports = {
  EXEC,
  // A `prepare` whose prompts end in `script`, directives for the scripted model.
  tasks: (script = '') => ({ size, write }) =>
    write('../tasks', Array.from({ length: size }, (_, n) => `Task ${n}. ${script}\n`).join('')),
  ours: (jobs, ...flags) => ['ucx-batch', '--max-units', '0', '-j', `${jobs}`, ...flags, '../tasks'],
  floor: (jobs) => ({ run: ['node', `${__dirname}/floor.js`, `${jobs}`], stdin: '../tasks' }),
  exec: (jobs) => ['xargs', '-a', '../tasks', '-d', '\\n', '-n1', `-P${jobs}`, ...EXEC],
  // A `check`: every unit came back with the scripted model's default answer.
  allDone: ({ size, stdout }) => stdout.match(/^done$|"summary":"done"/gm)?.length === size,
  // A target's `value`.
  over: (baseline, metric) => (at) => at.ours[metric] / at[baseline][metric],
};
