// A real run of one unit is the pattern: its unit's events are repeated, and its cache is set to their sum.
const fs = require('fs');

module.exports = {
  title: 'ucx-job status',
  unit: 'units',
  sizes: [1000, 10000],
  repeat: 200,
  model: {},
  prepare({ size, sh, write }) {
    const dir = `${JSON.parse(sh('echo Say done. | ucx-batch --shared -')).dir}/../..`;
    const lines = fs.readFileSync(`${dir}/journal.jsonl`, 'utf8').split(/(?<=\n)/);
    const unit = lines.filter((line) => line.includes('"event":"unit.')).join('');
    const journal = lines[0] + Array.from({ length: size }, (_, n) => unit.replaceAll('"u1"', `"u${n + 1}"`)).join('') + lines.at(-1);
    const cache = JSON.parse(fs.readFileSync(`${dir}/status.json`, 'utf8'));
    write(`${dir}/journal.jsonl`, journal);
    write(`${dir}/status.json`, JSON.stringify({ ...cache, units: size, ok: size, offset: Buffer.byteLength(journal) }));
  },
  commands: { ours: ['ucx-job', 'status'], '/bin/true': ['/bin/true'] },
  check: ({ size, name, stdout }) => name !== 'ours' || stdout.includes(`"ok":${size}`),
  targets: [1000, 10000].map((size) => ({ what: 'milliseconds', size, value: (at) => at.ours.wall * 1000, atMost: 5 })),
};
