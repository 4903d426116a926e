module.exports = {
  title: 'a warm ucx-resolve',
  unit: 'PATH folders',
  sizes: [10, 100],
  repeat: 100,
  commands(size) {
    const path = `PATH=${Array.from({ length: size }, (_, n) => `/usr/lib/none${n}:`).join('')}${process.env.PATH}`;
    return { ours: ['env', path, 'ucx-resolve'], 'codex --version': ['env', path, 'codex', '--version'] };
  },
  check: ({ stdout }) => stdout.includes('codex'),
};
