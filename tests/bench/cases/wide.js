const { allDone, exec, floor, ours, over, tasks } = require('../batches');

module.exports = {
  title: '64 units at once, with 2 s of model latency',
  unit: 'units',
  sizes: [26, 256],
  quick: 4,
  rounds: 1,
  model: { LATENCY_MS: '2000' },
  env: { ULTRACODEX_MACHINE_MAX: '64' },
  prepare: tasks(),
  commands: { ours: ours(64), floor: floor(64), 'codex exec': exec(64) },
  check: allDone,
  targets: [
    { what: 'memory over codex exec', size: 256, value: over('codex exec', 'pss'), atMost: 0.25 },
    { what: 'CPU over codex exec', size: 256, value: over('codex exec', 'cpu'), atMost: 0.25 },
    { what: 'time over the floor', size: 256, value: over('floor', 'wall'), atMost: 1.15 },
  ],
};
