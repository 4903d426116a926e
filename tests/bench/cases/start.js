const RELEASE = `${process.env.UCX_BUILD}/release/bin`;
const UNITS = 8;
// The first reply counts as the first request: the scripted model answers at once.
const first = (program, state) => `began=$EPOCHREALTIME
  ULTRACODEX_HOME=~/${state} ${program} -j 8 --no-apply --progress jsonl ../tasks 2>&1 >../results |
    { grep -qm1 unit.usage; echo $began $EPOCHREALTIME; cat >/dev/null; }
  echo $(du -sk ~/${state} | cut -f1) $(du -sk --exclude .git . | cut -f1) $(grep -c '"status":"ok"' ../results)`;
const numbers = (stdout) => stdout.trim().split(/\s+/).map(Number);

module.exports = {
  title: `the time to the first request of ${UNITS} isolated units, from an empty state and from a used one`,
  unit: 'files',
  sizes: [10000, 100000],
  quick: 200,
  rounds: 1,
  model: {},
  prepare({ size, sh, write }) {
    for (let n = 0; n < size; n++) write(`d${n % 40}/e${n % 2000}/f${n}`, `line of file ${n}\n`.repeat(50));
    write('../tasks', Array.from({ length: UNITS }, (_, n) => `Task ${n}. @@run echo more >>new${n}\n`).join(''));
    sh('git add -A && git commit -qm files && git gc -q');
  },
  before: ({ sh }) => sh('sync'),
  commands: {
    ours: first('ucx-batch', 'ours'),
    'ours, warm': first('ucx-batch', 'ours'),
    '0.1.0': first(`${RELEASE}/ucx-batch`, 'release'),
    '0.1.0, warm': first(`${RELEASE}/ucx-batch`, 'release'),
  },
  check: ({ stdout }) => numbers(stdout)[4] === UNITS,
  read({ stdout }) {
    const [began, asked, state, tree] = numbers(stdout);
    return { wall: asked - began, disk: state / tree };
  },
  targets: [
    { what: 'cold, over 0.1.0', size: 100000, value: (at) => at.ours.wall / at['0.1.0'].wall, atMost: 0.5 },
    { what: 'warm, over 0.1.0', size: 100000, value: (at) => at['ours, warm'].wall / at['0.1.0, warm'].wall, atMost: 0.5 },
    { what: 'disk taken by the state, over that of the tracked files', size: 100000, value: (at) => at['ours, warm'].disk, atMost: 2 },
  ],
};
