// The graph: a column for each phase, and within it for each depth of dependency. Past a size that labels could not
// survive, units are squares, and only the chosen unit's edges are drawn.
import { $, el, fill } from './dom.js';
import { nameOf, outcomeOf, toneOf } from './run.js';

const MAX_LABELLED = 60; // in a column
const MAX_EDGES = 600;
const PAD = 16;
const HEADING = 36;

// A unit's parents come before it, so one pass finds every depth.
function columnsOf(run) {
  const phases = new Map([...run.phases.keys()].map((title) => [title, []]));
  const depths = new Map();
  for (const unit of run.units.values()) {
    const peers = unit.parents.filter((id) => depths.has(id) && run.units.get(id).phase === unit.phase);
    const depth = peers.reduce((most, id) => Math.max(most, depths.get(id) + 1), 0);
    depths.set(unit.id, depth);
    if (!phases.has(unit.phase)) phases.set(unit.phase, []);
    (phases.get(unit.phase)[depth] ??= []).push(unit);
  }
  return [...phases].flatMap(([title, columns]) => (columns.length ? columns : [[]])
    .map((units, depth) => ({ title: depth ? '' : title, units })));
}

// Each unit sits level with its parents where there is room; a column with none is centred.
function placeLabelled(columns, room) {
  const gap = 44;
  const pitch = 38;
  const width = Math.max(130, Math.min(240, (room + gap) / columns.length - gap));
  const tallest = Math.max(...columns.map(({ units }) => units.length));
  const boxes = new Map();
  columns.forEach((column, i) => {
    column.x = PAD + i * (width + gap);
    const level = (unit) => {
      const rows = unit.parents.map((id) => boxes.get(id)?.row).filter((row) => row !== undefined);
      return rows.length ? rows.reduce((a, b) => a + b) / rows.length : Math.min(tallest - column.units.length, 4) / 2;
    };
    let row = -1;
    column.units.map((unit) => [level(unit), unit]).sort(([a], [b]) => a - b).forEach(([wanted, unit], place) => {
      row = Math.max(row + 1, Math.min(wanted, tallest - column.units.length + place));
      boxes.set(unit.id, { row, x: column.x, y: HEADING + row * pitch, width, height: pitch - 8 });
    });
  });
  return boxes;
}

function placeSquares(columns, room) {
  const gap = 40;
  const pitch = 14;
  const across = Math.max((room - gap * (columns.length - 1)) / pitch - 2 * columns.length, 8 * columns.length);
  const rows = Math.max(Math.ceil(columns.reduce((sum, { units }) => sum + units.length, 0) / across), 4);
  const boxes = new Map();
  let x = PAD;
  for (const column of columns) {
    const wide = Math.ceil(column.units.length / rows);
    column.x = x;
    column.units.forEach((unit, i) => boxes.set(unit.id,
      { x: x + (i % wide) * pitch, y: HEADING + Math.floor(i / wide) * pitch, width: pitch - 3, height: pitch - 3 }));
    x += Math.max(wide, 2) * pitch + gap;
  }
  return boxes;
}

function curve(from, to) {
  const [x1, y1, x2, y2] = [from.x + from.width, from.y + from.height / 2, to.x, to.y + to.height / 2];
  const bend = Math.max(Math.abs(x2 - x1) / 2, 20);
  return `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`;
}

export function showGraph(run, selected, matches, select) {
  const graph = $('graph');
  if (!run.units.size) return fill(graph, el('p.empty', 'No unit is queued yet.'));
  const columns = columnsOf(run);
  const labelled = columns.every(({ units }) => units.length <= MAX_LABELLED);
  const boxes = (labelled ? placeLabelled : placeSquares)(columns, graph.clientWidth - 2 * PAD);
  const units = [...run.units.values()];
  const edges = units.flatMap((unit) => unit.parents.filter((id) => boxes.has(id)).map((id) => [id, unit.id]));
  const chosen = edges.filter((edge) => edge.includes(selected?.id)).slice(0, MAX_EDGES);
  const near = new Set(chosen.flat());
  const extent = (start, size) => [...boxes.values()]
    .reduce((most, box) => Math.max(most, box[start] + box[size]), 0) + PAD;
  const path = (some) => ({ d: some.map(([from, to]) => curve(boxes.get(from), boxes.get(to))).join('') });
  const node = (unit) => {
    const { x, y, width, height } = boxes.get(unit.id);
    const faint = !matches(unit) || (!labelled && near.size > 0 && !near.has(unit.id));
    const classes = [labelled ? 'node' : 'square', toneOf(unit), unit === selected && 'chosen', faint && 'faint'];
    return el(`div.${classes.filter(Boolean).join('.')}`, {
      title: `${unit.id}: ${nameOf(unit)} (${outcomeOf(unit)})`,
      style: { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` },
      onclick: () => select(unit.id),
    }, labelled && [el('i.dot'), el('span', nameOf(unit))]);
  };
  fill(graph,
    el('svg', { width: extent('x', 'width'), height: extent('y', 'height') },
      labelled && edges.length <= MAX_EDGES && el('path', path(edges)), el('path.chosen', path(chosen))),
    units.map(node),
    columns.map(({ title, x }, i) => title
      && el('h3', { style: { left: `${x}px`, maxWidth: `${(columns[i + 1]?.x ?? x + 160) - x - 6}px` } }, title)));
}
