const UNITS = 64;
const FOLDERS = 200;
const batch = (...flags) => ['ucx-batch', '-j', '8', ...flags, '../tasks'];
const BY_HAND = `for n in $(seq 0 ${UNITS - 1}); do
  git worktree add -q --detach ../tree; echo more >>../tree/d$n/f$n
  git -C ../tree diff | git apply; git worktree remove --force ../tree
done`;

module.exports = {
  title: `isolating and landing ${UNITS} one-file units, 8 at once, from an empty pool`,
  unit: 'files',
  sizes: [2000, 20000],
  quick: 200,
  rounds: 1,
  model: {},
  prepare({ size, sh, write }) {
    for (let n = 0; n < size; n++) write(`d${n % FOLDERS}/f${n}`, `line of file ${n}\n`.repeat(50));
    write('../tasks', Array.from({ length: UNITS }, (_, n) => `Task ${n}. @@run echo more >>d${n}/f${n}\n`).join(''));
    sh('git add -A && git commit -qm files && git gc -q');
  },
  before: ({ sh }) => sh('git checkout -q . && git clean -fdq && rm -rf ~/.local/state/ultracodex/trees'),
  // Read-only units take the same turns and run the same commands, with no snapshot, worktree or landing.
  commands: { ours: batch(), 'turns alone': batch('--sandbox', 'read-only'), 'git worktree': BY_HAND },
  check: ({ name, stdout }) => name !== 'ours' || stdout.match(/"applied":true/g)?.length === UNITS,
  targets: [{
    what: 'time added, over that of git worktree',
    size: 20000,
    value: (at) => (at.ours.wall - at['turns alone'].wall) / at['git worktree'].wall,
    atMost: 0.1,
  }],
};
