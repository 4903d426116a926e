const { ours } = require('../batches');
const { chain } = require('../graphs');

module.exports = {
  title: 'a step graph, beside as many independent units',
  unit: 'steps',
  sizes: [32, 320],
  rounds: (size) => (size > 32 ? 1 : 3),
  model: {},
  prepare: chain,
  commands: {
    ours: ['ucx-pipeline', '-j', '16', '--full', '--steps', '../steps.json'],
    'ucx-batch': ours(16, '--sandbox', 'read-only'),
  },
  check: ({ size, stdout }) => stdout.match(/":"done"/g)?.length === size,
  targets: [{ what: 'CPU over ucx-batch', size: 320, value: (at) => at.ours.cpu / at['ucx-batch'].cpu, atMost: 1.1 }],
};
