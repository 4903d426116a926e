const { ours, over, tasks } = require('../batches');

const SCRIPT = `const prompts = Array.from({ length: args }, (_, n) => \`Task \${n}. @@run true\`);
return (await parallel(prompts.map((prompt) => () => agent(prompt)))).filter((answer) => answer === 'done').length;`;

module.exports = {
  title: 'a script that fans out agents which each run one command, 16 at once',
  unit: 'agents',
  sizes: [64, 640],
  quick: 8,
  rounds: (size) => (size > 64 ? 1 : 3),
  model: {},
  prepare(scratch) {
    tasks('@@run true')(scratch);
    scratch.write('../fan-out.js', SCRIPT);
  },
  commands: (size) => ({
    ours: ['ucx-workflow', '-j', '16', '../fan-out.js', '--args', `${size}`],
    'ucx-batch': ours(16, '--reply', 'full'),
  }),
  check: ({ size, name, stdout }) => (name === 'ours' ? JSON.parse(stdout).value : stdout.match(/"summary":"done"/g)?.length) === size,
  targets: [64, 640].flatMap((size) => ['cpu', 'wall'].map((metric) => (
    { what: `${metric === 'cpu' ? 'CPU' : 'time'} over ucx-batch`, size, value: over('ucx-batch', metric), atMost: 1.1 }
  ))),
};
