// The table of units. Only the rows in sight exist, so its cost does not depend on the size of the run.
import { $, count, duration, el, fill, tokensOf } from './dom.js';
import { modelOf, outcomeOf, timeOf, toneOf } from './run.js';

const ROW_HEIGHT = 34;
const SPARE_ROWS = 6;

export function changeOf(result) {
  return result?.changed
    && [el('span.added', `+${result.added ?? 0}`), ' ', el('span.removed', `−${result.removed ?? 0}`)];
}

// `cursor` is the unit that is open, or was last.
export function showTable(units, now, { selected, cursor }, select) {
  const list = $('units');
  const first = Math.max(Math.min(Math.floor(list.scrollTop / ROW_HEIGHT), units.length) - SPARE_ROWS, 0);
  const shown = units.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
  const row = (unit, i) => el(`div.row.${toneOf(unit)}.${unit === cursor ? 'cursor' : ''}`, {
    id: `unit-${unit.id}`,
    role: 'option',
    'aria-selected': unit === selected,
    'aria-posinset': first + i + 1,
    'aria-setsize': units.length,
    style: { top: `${(first + i) * ROW_HEIGHT}px` },
    onmousedown: (event) => [event.preventDefault(), select(unit.id)], // which would take the focus back from the unit
  },
  el('div.name', el('i.dot'), el('code', unit.id), el('span', unit.label), unit.doing && el('small.doing', unit.doing)),
  el('span', el('span.outcome', outcomeOf(unit)), el('small', unit.status === 'ok' && unit.result.evidence)),
  el('span.wide', modelOf(unit)),
  el('span.number', changeOf(unit.result) || ''),
  el('span.number', tokensOf(unit.usage) ? count(tokensOf(unit.usage)) : ''),
  el('span.number', unit.stays.length ? duration(timeOf(unit, now)) : ''));
  fill(list, el('div', { style: { height: `${units.length * ROW_HEIGHT}px` } }), shown.map(row),
    !units.length && el('p.empty', $('filter').value ? 'No unit matches.' : 'No unit is queued yet.'));
  list.setAttribute('aria-activedescendant', cursor ? `unit-${cursor.id}` : '');
}

export function revealRow(index) {
  const list = $('units');
  const top = index * ROW_HEIGHT;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
}
