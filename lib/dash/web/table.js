// The table of units. Only the rows in sight exist, so its cost does not depend on the size of the run.
import { $, count, duration, el, fill, tokensOf } from './dom.js';
import { modelOf, nameOf, outcomeOf, timeOf, toneOf } from './run.js';

const ROW_HEIGHT = 34;
const SPARE_ROWS = 6;

export function changeOf(result) {
  return result?.changed
    && [el('span.added', `+${result.added ?? 0}`), ' ', el('span.removed', `−${result.removed ?? 0}`)];
}

export function showTable(units, now, selected, select) {
  const list = $('units');
  const first = Math.max(Math.min(Math.floor(list.scrollTop / ROW_HEIGHT), units.length) - SPARE_ROWS, 0);
  const shown = units.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
  const row = (unit, i) => el(`div.row.${toneOf(unit)}`, {
    id: `unit-${unit.id}`,
    role: 'option',
    'aria-selected': unit === selected,
    'aria-posinset': first + i + 1,
    'aria-setsize': units.length,
    style: { top: `${(first + i) * ROW_HEIGHT}px` },
    onpointerdown: () => select(unit.id),
  },
  el('span', el('i.dot'), nameOf(unit), unit.label && el('small', unit.id)),
  el('span.outcome', outcomeOf(unit)),
  el('span.wide', modelOf(unit)),
  el('span.number', changeOf(unit.result) || ''),
  el('span.number', tokensOf(unit.usage) ? count(tokensOf(unit.usage)) : ''),
  el('span.number', unit.stays.length ? duration(timeOf(unit, now)) : ''));
  fill(list, el('div', { style: { height: `${units.length * ROW_HEIGHT}px` } }), shown.map(row),
    !units.length && el('p.empty', $('filter').value ? 'No unit matches.' : 'No unit is queued yet.'));
  list.setAttribute('aria-activedescendant', selected ? `unit-${selected.id}` : '');
}

export function revealRow(index) {
  const list = $('units');
  const top = index * ROW_HEIGHT;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
}
