const { allDone } = require('../batches');

const CHECK = 'node test.js && make -s';

module.exports = {
  title: 'a check that loads each file, half of them ignored packages, and brings a build up to date',
  unit: 'files',
  sizes: [2000, 20000],
  quick: 200,
  rounds: 7,
  model: {},
  prepare({ size, sh, write }) {
    const names = Array.from({ length: size }, (_, n) => `./${n % 2 ? 'src' : 'node_modules'}/d${n % 200}/f${n}.js`);
    for (const name of names) write(name, `exports.name = () => '${name}';\n`.repeat(20));
    write('test.js', `for (const name of ${JSON.stringify(names)}) require(name).name();\n`);
    write('Makefile', 'bundle: $(wildcard src/*/*.js)\n\tcat src/*/*.js >$@\n');
    write('.gitignore', 'node_modules\nbundle\n');
    sh('git add -A && git commit -qm files && make -s && ucx-worker "Say done."');
  },
  commands: {
    ours: ['ucx-worker', '--verify', CHECK, 'Say done.'],
    'turn alone': ['ucx-worker', 'Say done.'],
    'by hand': CHECK,
  },
  check: ({ name, stdout }) => name === 'by hand' || allDone({ size: 1, stdout }),
  targets: [2000, 20000].map((size) => ({
    what: 'time added less 50 ms, over that by hand',
    size,
    value: (at) => (at.ours.wall - at['turn alone'].wall - 0.05) / at['by hand'].wall,
    atMost: 1.15,
  })),
};
