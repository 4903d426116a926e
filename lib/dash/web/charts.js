// The report, as ucx-report --json gives it, in charts.
import { bytes, count, duration, el, fill, percent, plural, stack, tile } from './dom.js';

const DAYS = 30;
const TOKEN_KINDS = ['fresh', 'cached', 'output'];

const sum = (object) => Object.values(object).reduce((a, b) => a + b, 0);
const money = (amount) => amount.toFixed(Math.abs(amount) < 0.1 ? 4 : 2);
const laneName = (lane) => el('span', lane.model || 'unknown', el('small', lane.effort));
const chart = (name, title, key, ...body) => el(`section.card.chart.${name}`,
  el('header', el('h2', title), el('div.key', key.map(([tone, caption]) => el(`span.${tone}`, caption)))), body);

// `rows` are [tone, caption, amount].
function shares(title, rows, none) {
  const whole = sum(rows.map(([, , amount]) => amount));
  return chart('third', title, [], whole ? el('div.bars', rows.map(([tone, caption, amount]) => [el('span', caption),
    stack([[tone, amount]], whole), el('b', amount.toLocaleString('en')), el('small', percent(amount, whole))]))
    : el('p.empty', none));
}

function headline({ runs, units, passed, tokens, cost, estimate, bytes: size, false_claims: claims }) {
  const saved = estimate.tokens_saved;
  const priced = estimate.money_saved === undefined ? '' : `; ${money(estimate.money_saved)} at your prices`;
  return el('div.tiles',
    tile('Units', units.total.toLocaleString('en'), `in ${plural(runs, 'run')}`),
    tile('Passed', percent(units.ok, units.total), `${percent(passed.first_try, units.total)} at first try`),
    tile("Workers' tokens", count(sum(tokens)),
      cost === undefined ? `${percent(tokens.cached, sum(tokens))} cached` : `${money(cost)} at your prices`),
    tile("Claude's tokens saved", `≈ ${count(saved)}`, `an estimate${priced}`, saved < 0 ? 'failed' : 'ok'),
    tile('False claims caught', claims.toLocaleString('en'), 'by checks that we ran'),
    tile('Stayed on disk', bytes(size.on_disk), `${bytes(size.returned)} returned`));
}

function lanesChart(lanes) {
  const priced = lanes.some((lane) => lane.cost !== undefined);
  const most = Math.max(...lanes.map((lane) => sum(lane.tokens)));
  const heads = (...names) => names.map((name) => el('small', name));
  return [
    chart('half', 'Which lane passes', [['ok', 'first try'], ['repair', 'later'], ['failed', 'did not']],
      el('div.bars.lanes', heads('', '', 'tried', 'passed', 'tokens/pass'), lanes.map((lane) => [laneName(lane),
        stack([['ok', lane.first_try], ['repair', lane.passed - lane.first_try], ['failed', lane.tried - lane.passed]],
          lane.tried),
        el('b', count(lane.tried)), el('b', percent(lane.passed, lane.tried)),
        el('b', lane.passed ? count(lane.tokens_per_pass) : '–')]))),
    chart('half', 'Where the tokens went', TOKEN_KINDS.map((kind) => [kind, kind]),
      el('div.bars.lanes', heads('', '', 'tokens', 'time', priced ? 'cost' : ''), lanes.map((lane) => [laneName(lane),
        stack(TOKEN_KINDS.map((kind) => [kind, lane.tokens[kind]]), most),
        el('b', { title: TOKEN_KINDS.map((kind) => `${lane.tokens[kind]} ${kind}`).join(', ') }, count(sum(lane.tokens))),
        el('b', duration(lane.ms)), el('b', lane.cost === undefined ? priced && '–' : money(lane.cost))]))),
  ];
}

function daysChart(days) {
  const most = Math.max(...days.map((day) => day.ok + day.failed), 1);
  const column = (_, i) => {
    const date = new Date();
    date.setDate(date.getDate() - (DAYS - 1 - i));
    const name = date.toLocaleDateString('sv'); // which writes 2027-01-31
    const { ok = 0, failed = 0, tokens = 0 } = days.find(({ day }) => day === name) ?? {};
    const part = (tone, units) => units > 0 && el(`i.${tone}`, { style: { height: `${(100 * units) / most}%` } });
    return el('div', { title: `${name}: ${ok} passed, ${failed} failed, ${count(tokens)} tokens` },
      part('failed', failed), part('ok', ok),
      i % 5 === 4 && el('small', date.toLocaleDateString('en', { month: 'short', day: 'numeric' })));
  };
  return chart('whole', `Units a day, up to ${most.toLocaleString('en')}`, [['ok', 'passed'], ['failed', 'failed']],
    el('div.days', Array.from({ length: DAYS }, column)));
}

// The hook's decisions and the days are only in a report of many runs.
export function showReport(parent, report) {
  if (!report) return fill(parent);
  const { units, passed, evidence, failures, lanes, routing, days } = report;
  fill(parent,
    headline(report),
    shares('Outcomes', [['ok', 'first try', passed.first_try], ['repair', 'after repair', passed.after_repair],
      ['escalation', 'after escalation', passed.after_escalation], ['failed', 'failed', units.failed],
      ['idle', 'not finished', units.skipped + units.cancelled]], 'No unit has ended.'),
    shares('Failures by reason',
      Object.entries(failures).sort(([, a], [, b]) => b - a).map((failure) => ['failed', ...failure]), 'Nothing failed.'),
    shares('What the checks proved', [['ok', 'fixed: failed before', evidence.fixed],
      ['ok', 'tested: by new tests', evidence.tested], ['running', 'unbroken: passed before', evidence.unbroken],
      ['idle', 'no evidence', evidence.none], ['repair', 'held: changed its tests', evidence.held]], 'No unit has passed.'),
    lanes.length > 0 && lanesChart(lanes),
    routing && shares('Subagents that Claude asked for', Object.entries(routing).map((route) => ['running', ...route]),
      'The hook has routed none.'),
    routing && daysChart(days),
    report.unpriced && el('p.note.idle.whole', el('strong', 'Money'), report.unpriced),
    report.damaged > 0 && el('p.note.failed.whole', el('strong', `${plural(report.damaged, 'damaged line')}, left out`),
      report.damage.join('\n')));
}
