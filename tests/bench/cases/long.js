const { allDone, ours, tasks } = require('../batches');

const growth = (metric) => (at, all) => at.ours[metric] / all[500].ours[metric];

module.exports = {
  title: 'a long run, against itself at a tenth of the size',
  unit: 'units',
  sizes: [500, 5000],
  quick: 20,
  rounds: 1,
  model: {},
  prepare: tasks(),
  commands: { ours: ours(16) },
  check: allDone,
  targets: [
    { what: 'MB in the ucx- programs', size: 5000, value: (at) => at.ours.ownPss, atMost: 30 },
    // A peak is sampled, so equal counts can differ by a few; a leak would give ten times as many.
    { what: 'their descriptors over those at 500', size: 5000, value: growth('ownFds'), atMost: 1.2 },
    { what: 'CPU over that at 500', size: 5000, value: growth('cpu'), atMost: 11 },
  ],
};
