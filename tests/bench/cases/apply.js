const fs = require('fs');

const FILES = 10;

module.exports = {
  title: `ucx-apply landing a run's patches, of ${FILES} files each`,
  unit: 'units',
  sizes: [20, 200],
  quick: 4,
  model: {},
  prepare({ size, sh, write }) {
    for (let n = 0; n < size * FILES; n++) write(`d${n % size}/f${n}`, `line of file ${n}\n`.repeat(50));
    write('../tasks', Array.from({ length: size }, (_, n) => `Task ${n}. @@run sed -i 1imore d${n}/*\n`).join(''));
    sh('git add -A && git commit -qm files');
    const results = sh('ucx-batch --no-apply ../tasks').trim().split('\n').map((line) => JSON.parse(line));
    write('../run', results[0].run);
    results.forEach(({ dir }, n) => write(`../patches/${n}`, fs.readFileSync(`${dir}/patch`)));
  },
  before: ({ sh }) => sh('git checkout -q . && rm -f ~/.local/state/ultracodex/runs/*/units/*/landed'),
  commands: { ours: 'ucx-apply "$(<../run)"', 'git apply': 'for patch in ../patches/*; do git apply "$patch"; done' },
  check: ({ size, name, stdout }) => name !== 'ours' || stdout.match(/"status":"landed"/g)?.length === size,
  targets: [{ what: 'CPU for ten times the units', size: 200, value: (at, all) => at.ours.cpu / all[20].ours.cpu, atMost: 20 }],
};
