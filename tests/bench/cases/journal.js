const JOURNALS = `${__dirname}/../../journals.js`;
const RUNS = '~/.local/state/ultracodex/runs';

module.exports = {
  title: 'ucx-report over runs of 1,000 units, from their cached totals and from their journals alone',
  unit: 'units',
  sizes: [10000, 100000],
  quick: 1000,
  prepare: ({ size, sh }) => sh(`node '${JOURNALS}' ~/.local/state/ultracodex ${size / 1000} 1000`),
  before: ({ sh, name }) => sh(name === 'journals' ? `rm -f ${RUNS}/*/totals.json` : 'ucx-report'),
  commands: {
    ours: ['ucx-report', '--json'],
    journals: ['ucx-report', '--json'],
    jq: `cat ${RUNS}/*/journal.jsonl | jq -n 'reduce (inputs | .result // empty) as $r ({}; .units.total += 1)'`,
  },
  check: ({ size, stdout }) => JSON.parse(stdout).units.total === size,
  targets: [
    { what: 'seconds', size: 100000, value: (at) => at.ours.wall, atMost: 1 },
    { what: 'CPU seconds with no cache', size: 100000, value: (at) => at.journals.cpu, atMost: 1 },
    { what: 'memory over a tenth of the units', size: 100000, atMost: 1.2,
      value: (at, all) => at.journals.pss / all[10000].journals.pss },
  ],
};
