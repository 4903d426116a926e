const { allDone, exec, floor, ours, over, tasks } = require('../batches');

module.exports = {
  title: 'units that each run one command, 16 at once',
  unit: 'units',
  sizes: [64, 640],
  quick: 8,
  rounds: (size) => (size > 64 ? 1 : 3),
  model: {},
  prepare: tasks('@@run true'),
  // A process for each of 640 units would take minutes.
  commands: (size) => ({ ours: ours(16), floor: floor(16), 'codex exec': size > 64 ? null : exec(16) }),
  check: allDone,
  targets: [
    { what: 'CPU over codex exec', size: 64, value: over('codex exec', 'cpu'), atMost: 0.4 },
    { what: 'CPU over the floor', size: 64, value: over('floor', 'cpu'), atMost: 1.15 },
    { what: 'CPU over the floor', size: 640, value: over('floor', 'cpu'), atMost: 1.15 },
  ],
};
