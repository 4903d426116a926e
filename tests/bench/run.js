// run.js [--quick] [CASE...]: times our commands beside their baselines, and prints Markdown. `make bench` seals it.
//
// A case is a file in cases/ that exports:
//   title      what is measured
//   sizes      [usual, ten times that], and `unit`, what they count
//   quick      the one size of --quick, which does a single round (default: the smaller)
//   rounds     how often each command runs, in turn with the others; medians are reported (default 3)
//   repeat     runs in one round, for a command that takes milliseconds (default 1)
//   model      variables for the scripted model, which is started only if this is given; its cost is not counted
//   env        further variables for the commands
//   prepare    ({ size, sh, write }) => fills the scratch repository, once for each size; `write` makes a file in it
//   before     ({ size, sh, write, name }) => runs before each measurement, untimed
//   commands   { ours, BASELINE... }: each a line for bash, an argv, or { run: either, stdin: FILE }; null leaves it out.
//              It must exit 0.
//   check      ({ size, name, stdout }) => whether the work was really done
//   read       ({ stdout }) => figures that the command measured itself: `wall`, `disk` or `checks`
//   targets    [{ what, size, value: (at, all) => number, atMost or atLeast }], where `at.NAME` and `all[SIZE].NAME`
//              have wall and cpu (s), pss and ownPss (MB), and ownFds; `own` is of the ucx- programs alone
// A case that measures something other than time exports `title`, `sizes`, `unit` and `targets`, and with them:
//   measure    async ({ size, home, sh, write, env }) => { NAME: figures }, in a scratch repository with the model started
//   columns    { HEADING: (figures, at) => cell }
// `rounds`, `repeat` and `commands` may be functions of the size. The exit code is 1 if a command failed.
const { execFileSync, spawn, spawnSync } = require('child_process');
const { once } = require('events');
const fs = require('fs');
const os = require('os');
const path = require('path');

const quick = process.argv.includes('--quick');
const METER = `${process.env.UCX_BUILD}/tests/bench/meter`;
const METRICS = ['wall', 'cpu', 'pss', 'ownPss', 'ownFds', 'disk', 'checks'];
// Memory is sampled seldom, so as not to slow a command. A short one would slip through, and gets a run of its own.
const SAMPLING = { seldom: 25, often: 1, shortSeconds: 1.5 };

const bySize = (value, size) => (typeof value === 'function' ? value(size) : value);
const figure = (number) => (Number.isFinite(number) ? String(Number(number.toPrecision(3))) : '-');
const time = (seconds) => (seconds < 1 ? `${figure(seconds * 1000)} ms` : `${figure(seconds)} s`);
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);

function header(...cells) {
  console.log();
  row(...cells);
  row(...cells.map(() => '---'));
}

function median(numbers) {
  const sorted = [...numbers].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// A home of its own with a repository in it, and what a case may do there.
function makeScratch(spec, size) {
  const home = fs.mkdtempSync(`${process.env.HOME}/bench.`);
  const options = { cwd: `${home}/repo`, env: { ...process.env, HOME: home, ...spec.env }, encoding: 'utf8', maxBuffer: 1 << 30 };
  const sh = (line) => execFileSync('bash', ['-ec', line], options);
  const write = (name, text) => {
    const file = path.resolve(options.cwd, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  };
  write('../.gitconfig', '[user]\nname = bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n');
  write('README.md', 'hello\n');
  sh('git init -q -b main && git add -A && git commit -qm start && ucx-resolve');
  return { home, options, tools: { size, sh, write } };
}

async function startModel(home, variables) {
  const model = spawn('node', [`${__dirname}/../models/codex.js`, `${home}/.codex`],
    { env: { ...process.env, ...variables }, stdio: ['ignore', 'pipe', 'inherit'] });
  await once(model.stdout, 'data');
  return model;
}

function measure(spec, { home, options, tools }, name, command, idle = SAMPLING.seldom) {
  const { run = command, stdin = '/dev/null' } = command;
  const argv = Array.isArray(run) ? run : ['bash', '-o', 'pipefail', '-ec', run];
  const out = `${home}/stdout`;
  spec.before?.({ ...tools, name });
  fs.rmSync(out, { force: true });
  const meter = spawnSync(METER, [idle, bySize(spec.repeat, tools.size) ?? 1, stdin, out, ...argv], options);
  const stdout = fs.existsSync(out) ? fs.readFileSync(out, 'utf8') : '';
  if (meter.status !== 0 || spec.check?.({ size: tools.size, name, stdout }) === false) {
    const how = meter.status === 0 ? 'did not do the work' : `exited with ${meter.status}`;
    throw new Error(`${name} ${how}\n${stdout.slice(-1000)}${meter.stderr?.slice(-1000)}`);
  }
  return { ...JSON.parse(meter.stdout), ...spec.read?.({ stdout }) };
}

async function measureSize(spec, size) {
  const scratch = makeScratch(spec, size);
  const model = spec.model && await startModel(scratch.home, spec.model);
  try {
    // Codex builds its databases at the first start in a home; no contestant should pay for that.
    if (model) scratch.tools.sh('codex exec warm </dev/null >/dev/null 2>&1');
    if (spec.measure) return await spec.measure({ ...scratch.tools, home: scratch.home, env: scratch.options.env });
    await spec.prepare?.(scratch.tools);
    const commands = Object.entries(bySize(spec.commands, size)).filter(([, command]) => command);
    const samples = new Map(commands.map(([name]) => [name, []]));
    for (let round = quick ? 1 : bySize(spec.rounds, size) ?? 3; round > 0; round--) {
      for (const [name, command] of commands) samples.get(name).push(measure(spec, scratch, name, command));
      commands.reverse();
    }
    return Object.fromEntries([...samples].map(([name, runs]) => {
      const cost = Object.fromEntries(METRICS.map((metric) => [metric, median(runs.map((run) => run[metric]))]));
      const short = !quick && !spec.read && cost.wall < SAMPLING.shortSeconds;
      const sampled = short ? measure(spec, scratch, name, new Map(commands).get(name), SAMPLING.often) : cost;
      return [name, { ...sampled, wall: cost.wall, cpu: cost.cpu }];
    }));
  } finally {
    model?.kill();
    spawnSync('rm', ['-rf', scratch.home]);
  }
}

async function runCase(name, verdicts) {
  const spec = require(`./cases/${name}.js`);
  const all = {};
  console.log(`\n### ${name}: ${spec.title}`);
  if (spec.columns) header(spec.unit, 'Route', ...Object.keys(spec.columns));
  else header(spec.unit, 'Command', 'Wall', 'CPU', 'Peak PSS', 'Ours over it: wall', 'CPU', 'PSS');
  for (const size of quick ? [spec.quick ?? spec.sizes[0]] : spec.sizes) {
    const at = all[size] = await measureSize(spec, size);
    for (const [who, cost] of Object.entries(at)) {
      if (spec.columns) {
        row(size, who, ...Object.values(spec.columns).map((cell) => figure(cell(cost, at))));
        continue;
      }
      const ratios = METRICS.slice(0, 3).map((metric) => (who === 'ours' ? '' : figure(at.ours[metric] / cost[metric])));
      row(size, who, time(cost.wall), time(cost.cpu), `${figure(cost.pss)} MB`, ...ratios);
    }
  }
  for (const { what, size, value, atMost = Infinity, atLeast = -Infinity } of spec.targets ?? []) {
    if (!all[size]) continue;
    const got = value(all[size], all);
    verdicts.push([name, `${what} (${size} ${spec.unit})`, figure(got),
      Number.isFinite(atMost) ? `at most ${atMost}` : `at least ${atLeast}`, got <= atMost && got >= atLeast ? 'met' : 'MISSED']);
  }
}

async function main() {
  if (!process.env.HOME.startsWith('/var/tmp/ucx.')) throw new Error('run this with make bench, which seals it');
  const known = fs.readdirSync(`${__dirname}/cases`).map((file) => path.basename(file, '.js'));
  // For a while after a case has deleted thousands of files, ext4 takes a millisecond to create one. That would double
  // the hook's time, so it goes first.
  known.sort((a, b) => (b === 'hook') - (a === 'hook'));
  const asked = process.argv.slice(2).filter((word) => word !== '--quick').flatMap((word) => word.split(','));
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown) throw new Error(`there is no case "${unknown}"; choose from: ${known.join(' ')}`);
  console.log(`${os.cpus().length} x ${os.cpus()[0].model}, ${Math.round(os.totalmem() / 2 ** 30)} GB, ${os.type()}`
    + ` ${os.release()}, load ${figure(os.loadavg()[0])}. The model is scripted.`);
  const verdicts = [];
  for (const name of asked.length ? asked : known) {
    await runCase(name, verdicts).catch((error) => {
      console.error(`${name}: ${error.message}`);
      process.exitCode = 1;
    });
  }
  if (verdicts.length) header('Case', 'Figure', 'Measured', 'Target', '');
  for (const verdict of verdicts) row(...verdict);
  console.log(`\nThat took ${time(process.uptime())}.`);
}

main().catch((error) => {
  console.error(`bench: ${error.message}`);
  process.exitCode = 2;
});
