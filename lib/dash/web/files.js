// A unit's files as elements: its diff, its check's output and its transcript.
import { bytes, el, uncoloured } from './dom.js';

const MAX_DIFF_LINES = 5000;
const FAILURE = /^\s*(not ok\b|✖|●|--- FAIL|FAIL(ED)?\b)|\b(\w*Error|error|panicked)\b/;
const STEPS = { told: 'Told', said: 'Said', thought: 'Thought', command: 'Ran', edit: 'Edited', tool: 'Used' };

// Counting a hunk's lines tells a removed line that starts with "--" from the header of the next file.
function diffOf(text) {
  const lines = text.replace(/^GIT binary patch\n(?:(?!diff --git ).*\n?)*/gm, 'binary file\n')
    .replace(/\r?\n$/, '').split(/\r?\n/);
  const row = (kind, before, after, line) => el(`div.${kind}`, el('b', before), el('b', after), el('span', line));
  const hunk = { before: 0, after: 0, left: 0, highest: 100 };
  const rows = lines.slice(0, MAX_DIFF_LINES).map((line) => {
    if (hunk.left > 0 && line[0] !== '\\') {
      const kind = { '+': 'add', '-': 'remove' }[line[0]] ?? 'same';
      hunk.left -= kind === 'same' ? 2 : 1;
      hunk.highest = Math.max(hunk.highest, hunk.before, hunk.after);
      return row(kind, kind !== 'add' && hunk.before++, kind !== 'remove' && hunk.after++, line);
    }
    const range = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (range) Object.assign(hunk, { before: +range[1], after: +range[3], left: +(range[2] ?? 1) + +(range[4] ?? 1) });
    if (line.startsWith('diff --git ')) return el('h4', line.slice(11).replace(/^a\/(.*) b\/\1$/, '$1'));
    return !/^(index|---|\+\+\+) /.test(line) && row('hunk', '', '', line);
  });
  const diff = el('div.diff', rows);
  diff.style.setProperty('--digits', String(hunk.highest).length);
  return [lines.length > MAX_DIFF_LINES && el('p.empty', `The first ${MAX_DIFF_LINES} lines. ucx-job show prints all.`), diff];
}

// The line that a failed unit's error quotes, or else the first that looks like a failure, or else the last.
function failureIn(lines, { error = '', failing = [] }) {
  const quotes = [error, error.split(': ').at(-1)].map((text) => text.replace(/…$/, '')).filter((text) => text.length > 5);
  const signs = [...quotes.map((text) => (line) => line.includes(text)),
    (line) => FAILURE.test(line) && line.includes(failing[0]), (line) => FAILURE.test(line)];
  return signs.map((sign) => lines.findIndex(sign)).find((index) => index >= 0) ?? lines.length - 1;
}

// `result` is given if this is the check that it failed.
function outputOf(text, result) {
  if (!result) return el('pre', uncoloured(text));
  const lines = uncoloured(text).split(/(?<=\n)/);
  const at = failureIn(lines, result);
  return el('pre', lines.slice(0, at).join(''), el('mark', lines[at]), lines.slice(at + 1).join(''));
}

const partOf = (file) => file.cut && el('p.empty', `A part of ${bytes(file.size)}. The unit's folder has all.`);

// The hidden check runs once the other has passed, so beside a failure of that one its output is of an earlier try.
function checksOf({ verify, hidden }, result) {
  const failed = result?.verify === 'fail' && (result.error?.startsWith('hidden check: ') ? 'hidden' : 'verify');
  return [verify?.text && [partOf(verify), outputOf(verify.text, failed === 'verify' && result)],
    hidden?.text && failed !== 'verify' && el('div.step.idle', el('small', 'The hidden check'), partOf(hidden),
      outputOf(hidden.text, failed && result))];
}

export function contentOf(unit, name, files) {
  const file = files[name];
  const checks = name === 'verify' && checksOf(files, unit.result);
  if (checks && checks.some(Boolean)) return checks;
  if (!file?.text) {
    const none = { patch: 'It changed no file.', verify: 'No check printed anything.' }[name] ?? `It has no ${name}.`;
    return el('p.empty', unit.result ? none : 'Nothing yet.');
  }
  return [partOf(file), name === 'patch' ? diffOf(file.text) : el('pre', file.text)];
}

export function transcriptOf(unit, { steps, cut }) {
  const step = ({ kind, title, text, failed }) => el(`div.step.${failed ? 'failed' : 'idle'}`,
    el('small', STEPS[kind], failed && ', and failed'), title && el('code', title), text && el('pre', uncoloured(text)));
  return [cut && el('p.empty', 'Its latest steps. events.jsonl in its folder has all.'), steps.map(step),
    unit.doing ? el('div.step.running', el('small', 'Now'), el('code', unit.doing))
      : !steps.length && el('p.empty', unit.result ? 'It has no transcript.' : 'Nothing yet.')];
}
