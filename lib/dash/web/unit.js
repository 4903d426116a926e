// The panel of one unit: its facts, what went wrong on the way, and its files.
import { $, bytes, count, duration, el, fill, plural, tabs } from './dom.js';
import { modelOf, nameOf, outcomeOf, timeOf, toneOf } from './run.js';
import { changeOf } from './table.js';

export const FILES = { prompt: 'Prompt', answer: 'Answer', patch: 'Diff', verify: 'Verify' };
const MAX_DIFF_LINES = 5000;

function noteOf({ event, reason, text, model }) {
  const [tone, what] = {
    'unit.repairing': ['repair', 'Repair'],
    'unit.escalated': ['escalation', `Escalation to ${model}`],
  }[event] ?? ['idle', 'Retry'];
  return el(`p.note.${tone}`, el('strong', what, reason && ` after ${reason}`), text);
}

function showFacts(unit, now, select) {
  const { result, usage } = unit;
  const fact = (name, ...value) => Boolean(value[0]) && [el('dt', name), el('dd', value)];
  const landing = result?.applied ? ', landed' : result?.kept ? ', not landed' : '';
  fill($('unit-head'),
    el('div.title', el('h2', nameOf(unit)),
      el('button.close', { type: 'button', 'aria-label': 'Close', onclick: () => select() }, '×')),
    el('p.sub', el(`span.pill.${toneOf(unit)}`, outcomeOf(unit)), el('code', unit.id), unit.phase),
    el('dl',
      fact('Model', modelOf(unit)),
      fact('Tokens', usage.input && `${count(usage.input - (usage.cached ?? 0))} fresh · `,
        `${count(usage.cached)} cached · ${count(usage.output)} output`),
      fact('Time', unit.stays.length && duration(timeOf(unit, now)),
        result?.attempts > 1 && ` in ${result.attempts} attempts`),
      fact('Change', changeOf(result), ` in ${plural(result?.changed, 'file')}${landing}`),
      fact('After', unit.parents.length && unit.parents.join(', '))),
    unit.notes.map(noteOf),
    result?.error && el('p.note.failed', el('strong', 'Error'), result.error));
}

// Counting a hunk's lines tells a removed line that starts with "--" from the header of the next file.
function diffOf(text) {
  const lines = text.replace(/^GIT binary patch\n(?:(?!diff --git ).*\n?)*/gm, 'binary file\n')
    .replace(/\r?\n$/, '').split(/\r?\n/);
  const row = (kind, before, after, line) => el(`div.${kind}`, el('b', before), el('b', after), el('span', line));
  const hunk = { before: 0, after: 0, left: 0 };
  const rows = lines.slice(0, MAX_DIFF_LINES).map((line) => {
    if (hunk.left > 0 && line[0] !== '\\') {
      const kind = { '+': 'add', '-': 'remove' }[line[0]] ?? 'same';
      hunk.left -= kind === 'same' ? 2 : 1;
      return row(kind, kind !== 'add' && hunk.before++, kind !== 'remove' && hunk.after++, line);
    }
    const range = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (range) Object.assign(hunk, { before: +range[1], after: +range[3], left: +(range[2] ?? 1) + +(range[4] ?? 1) });
    if (line.startsWith('diff --git ')) return el('h4', line.slice(11).replace(/^a\/(.*) b\/\1$/, '$1'));
    return !/^(index|---|\+\+\+) /.test(line) && row('hunk', '', '', line);
  });
  return [lines.length > MAX_DIFF_LINES && el('p.empty', `The first ${MAX_DIFF_LINES} lines. ucx-job show prints all.`),
    el('div.diff', rows)];
}

function contentOf(unit, name, file) {
  if (!file?.text) {
    const none = { patch: 'It changed no file.', verify: 'No check printed anything.' }[name] ?? `It has no ${name}.`;
    return el('p.empty', unit.result ? none : 'Nothing yet.');
  }
  return [file.cut && el('p.empty', `A part of ${bytes(file.size)}. ucx-job show prints all.`),
    name === 'patch' ? diffOf(file.text) : el('pre', file.text)];
}

let drawnFile = {};

// `files` is undefined until they have come.
export function showUnit(unit, now, files, name, { select, chooseFile }) {
  $('unit').hidden = !unit;
  if (!unit) return;
  showFacts(unit, now, select);
  tabs($('files'), FILES, name, chooseFile);
  const drawn = { unit, name, text: files?.[name]?.text, status: files && unit.status };
  if (Object.keys(drawn).every((key) => drawn[key] === drawnFile[key])) return;
  if (unit !== drawnFile.unit || name !== drawnFile.name) $('file').scrollTo(0, 0);
  drawnFile = drawn;
  fill($('file'), files && contentOf(unit, name, files[name]));
}
