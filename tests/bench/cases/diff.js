const { over } = require('../batches');

module.exports = {
  title: 'gathering and splitting the evidence of a review',
  unit: 'changed files',
  sizes: [200, 2000],
  rounds: 5,
  prepare({ size, sh, write }) {
    const fill = (word) => {
      for (let n = 0; n < size; n++) {
        const lines = Array.from({ length: 200 }, (_, line) => `int ${line % 40 ? 'same' : word}_${n}_${line};\n`);
        write(`src/${n % 50}/${n}.c`, lines.join(''));
      }
    };
    fill('before');
    sh('git add -A && git commit -qm files');
    fill('after');
  },
  commands: { ours: ['ucx-review', '--validate'], 'git diff': ['git', 'diff', 'HEAD'] },
  check: ({ size, name, stdout }) => name !== 'ours' || JSON.parse(stdout).files.length === size,
  targets: [{ what: 'CPU over git diff', size: 2000, value: over('git diff', 'cpu'), atMost: 3 }],
};
