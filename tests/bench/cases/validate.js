const { chain } = require('../graphs');

module.exports = {
  title: 'checking a step graph',
  unit: 'steps',
  sizes: [1000, 10000],
  repeat: 5,
  prepare: chain,
  commands: { ours: ['ucx-pipeline', '--max-units', '0', '--validate', '--steps', '../steps.json'] },
  check: ({ size, stdout }) => stdout.includes(`"steps":${size}}`),
  targets: [{ what: 'milliseconds', size: 1000, value: (at) => at.ours.wall * 1000, atMost: 50 }],
};
