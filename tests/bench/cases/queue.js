const CHECK = 'sleep 0.3; test ! -e a -o ! -e b';
// The user adds the file a while the units work, so that one which adds b passes alone and fails in the queue.
const batch = (tasks) => `{ ucx-batch -j 8 --repair 0 --verify '${CHECK}' --progress jsonl ../${tasks} 2>&1 >../results || true; } |
  tee ../events | { grep -qm1 unit.usage; ${tasks === 'culprit' ? 'touch a;' : ''} cat >/dev/null; }
  echo $(grep -c '"event":"check.ran"' ../events) $(grep -c '"applied":true' ../results)`;
const numbers = (stdout) => stdout.trim().split(' ').map(Number);

module.exports = {
  title: 'the runs of a check that units need to pass and land, 8 at once',
  unit: 'units',
  sizes: [16, 64],
  quick: 4,
  rounds: 1,
  model: {},
  prepare({ size, write }) {
    const tasks = (first) => Array.from({ length: size }, (_, n) => `Task ${n}. @@run touch ${n ? `new${n}` : first}\n`).join('');
    write('../good', tasks('new0'));
    write('../culprit', tasks('b'));
  },
  before: ({ sh }) => sh('git clean -fdq'),
  commands: { ours: batch('good'), 'ours, one culprit': batch('culprit') },
  check: ({ name, size, stdout }) => numbers(stdout)[1] === size - (name === 'ours' ? 0 : 1),
  read: ({ stdout }) => ({ checks: numbers(stdout)[0] }),
  targets: [16, 64].flatMap((size) => [
    { what: 'checks run', size, value: (at) => at.ours.checks, atMost: Math.round(size * 1.1) + 2 },
    { what: 'checks run with one culprit', size, value: (at) => at['ours, one culprit'].checks,
      atMost: Math.round(size * 1.1) + 4 + 2 * Math.log2(size) },
  ]),
};
