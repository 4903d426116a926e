const { EXEC, allDone, over } = require('../batches');

module.exports = {
  title: 'one ucx-worker call, isolated, with a used state',
  unit: 'files',
  sizes: [200, 2000],
  rounds: 21,
  model: {},
  prepare({ size, sh, write }) {
    for (let n = 0; n < size; n++) write(`src/${n % 50}/${n}.txt`, `file ${n}\n`.repeat(100));
    sh('git add -A && git commit -qm files');
  },
  commands: { ours: ['ucx-worker', 'Say done.'], 'codex exec': [...EXEC, 'Say done.'] },
  check: ({ stdout }) => allDone({ size: 1, stdout }),
  targets: [200, 2000].map((size) => ({ what: 'time over codex exec', size, value: over('codex exec', 'wall'), atMost: 1.15 })),
};
