// An export makes every answer that the server gives of a run: its events, its report, and each unit's files.
module.exports = {
  title: 'ucx-dash --export of a made-up run',
  unit: 'units',
  sizes: [1000, 10000],
  quick: 100,
  prepare: ({ size, sh }) => sh(`node "$UCX_ROOT/tests/journals.js" ~/.local/state/ultracodex 1 ${size} --files`),
  commands: {
    ours: 'ucx-dash --export -o - "$(ls ~/.local/state/ultracodex/runs)" | grep -c \'data-name="unit/\'',
    tar: 'tar -cf - -C ~/.local/state/ultracodex runs | wc -c',
  },
  check: ({ size, name, stdout }) => name !== 'ours' || Number(stdout) === size,
  targets: [
    { what: 'CPU for ten times the units', size: 10000, value: (at, all) => at.ours.cpu / all[1000].ours.cpu, atMost: 20 },
    { what: 'MB of our own', size: 10000, value: (at) => at.ours.ownPss, atMost: 40 },
  ],
};
