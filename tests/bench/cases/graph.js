const { ours, over } = require('../batches');
const { chain } = require('../graphs');

module.exports = {
  title: 'a step graph, beside as many independent units',
  unit: 'steps',
  sizes: [32, 320],
  rounds: (size) => (size > 32 ? 1 : 3),
  model: {},
  prepare: chain,
  commands: {
    ours: 'ucx-pipeline -j 16 --full --steps ../steps.json | tee ../record',
    // That run, again: every step is scheduled and journaled, and none reaches Codex.
    replay: '[[ $(<../record) =~ .run.:.([a-z0-9]+) ]] && ucx-pipeline --full --resume "${BASH_REMATCH[1]}"',
    'ucx-batch': ours(16, '--sandbox', 'read-only'),
  },
  check: ({ size, stdout }) => stdout.match(/":"done"/g)?.length === size,
  targets: [
    { what: 'CPU milliseconds a step in replay', size: 320, value: (at) => (at.replay.cpu * 1000) / 320, atMost: 1 },
    { what: 'CPU over ucx-batch', size: 320, value: over('ucx-batch', 'cpu'), atMost: 1.1 },
  ],
};
