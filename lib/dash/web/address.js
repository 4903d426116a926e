// The address holds all that a reload or a link must bring back: #report?span=7, or #RUN/UNIT?view=log&file=patch&filter=a.

export const PLAIN_VIEW = { view: 'timeline', span: 'all', file: '', filter: '' };

export function readAddress() {
  const [path, query] = location.hash.slice(1).split('?');
  const [page, unit] = path.split('/');
  const given = new URLSearchParams(query);
  return { page, unit, ...Object.fromEntries(Object.entries(PLAIN_VIEW).map(([name, usual]) => [name, given.get(name) ?? usual])) };
}

// Only opening or closing a unit is a step for the Back button.
export function writeAddress(place) {
  const unusual = Object.entries(PLAIN_VIEW).filter(([name, usual]) => place[name] !== usual).map(([name]) => [name, place[name]]);
  const hash = `#${place.page}${place.unit ? `/${place.unit}` : ''}${unusual.length ? `?${new URLSearchParams(unusual)}` : ''}`;
  if (!place.page || hash === location.hash) return;
  history[Boolean(place.unit) === Boolean(readAddress().unit) ? 'replaceState' : 'pushState'](null, '', hash);
}
