// Building elements and writing numbers. Text enters the page only as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

// Control characters, and those that reorder text, are shown rather than obeyed.
export function printable(text) {
  return String(text).replace(/\r\n/g, '\n').replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (c) => (c < ' ' ? String.fromCharCode(0x2400 + c.charCodeAt(0)) : '\ufffd'));
}

// What a program printed, without its colours, cursor movements, titles and links. Each state of a progress bar is a line.
export function uncoloured(text) {
  const [first, ...escaped] = text.replace(/\r\n?/g, '\n').split('\x1b');
  const code = /^(\[[0-9:;<=>?]*[A-Za-z]|\]\P{Cc}*|[()][0-9A-Z]|[\\78=>])/u;
  return first + escaped.map((part) => (code.test(part) ? part.replace(code, '').replace('\x07', '') : `\x1b${part}`)).join('');
}

function nodes(children) {
  return children.flat(Infinity).filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : printable(child)));
}

// el('div.card.wide', { title, style: { width }, onclick }, ...children); the attributes may be left out.
export function el(name, ...children) {
  const [tag, ...classes] = name.split('.');
  const inSvg = tag === 'svg' || tag === 'path';
  const element = inSvg ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(children[0]?.constructor === Object ? children.shift() : {})) {
    if (key === 'style') Object.assign(element.style, value);
    else if (key.startsWith('on')) element[key] = value;
    else if (value !== undefined) element.setAttribute(key, value);
  }
  element.append(...nodes(children));
  return element;
}

// Replaces only the children that differ, so that an update costs the user no focus, selection or click.
export function fill(parent, ...children) {
  const fresh = nodes(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const old = [...parent.childNodes];
  fresh.forEach((child, i) => {
    if (!old[i]) parent.append(child);
    else if (!old[i].isEqualNode(child)) {
      const focused = old[i] === document.activeElement;
      old[i].replaceWith(child);
      if (focused) child.focus({ preventScroll: true });
    }
  });
  old.slice(fresh.length).forEach((child) => child.remove());
}

// Fills a pane that scrolls, and keeps its end in view if it was.
export function fillFollowing(pane, ...children) {
  const following = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 4;
  fill(pane, children);
  if (following) pane.scrollTop = pane.scrollHeight;
}

// `choices` maps each name to its caption.
export function tabs(parent, choices, chosen, choose) {
  fill(parent, Object.entries(choices).map(([name, caption]) => el('button',
    { type: 'button', role: 'tab', 'aria-selected': name === chosen, onclick: () => choose(name) }, caption)));
}

export function tile(caption, value, note, tone = '') {
  return el('div.tile', el('span', caption), el(`strong.${tone}`, value), el('small', note));
}

// One bar of [tone, amount] parts, as shares of `whole`.
export function stack(parts, whole) {
  return el('div.stack', parts.filter(([, amount]) => amount > 0)
    .map(([tone, amount]) => el(`i.${tone}`, { style: { width: `${(100 * amount) / whole}%` } })));
}

export function count(n = 0) {
  const [size, suffix] = [[1e9, 'B'], [1e6, 'M'], [1e3, 'k']].find(([least]) => Math.abs(n) >= least * 0.99995) ?? [];
  return size ? (n / size).toFixed(1) + suffix : String(n);
}

export const bytes = (n = 0) => count(n).replace('B', 'G').replace(/[kMG]?$/, ' $&B');
export const plural = (n = 0, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;
export const tokensOf = (usage) => (usage?.input ?? 0) + (usage?.output ?? 0);

// Only all is 100%, and only none is 0%.
export function percent(part, whole) {
  const rounded = Math.round((100 * part) / whole);
  if (!whole) return '–';
  return `${part > 0 && part < whole ? Math.min(Math.max(rounded, 1), 99) : rounded}%`;
}

export function duration(ms = 0) {
  const two = (n) => String(Math.floor(n) % 60).padStart(2, '0');
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m${two(seconds)}s` : `${Math.floor(minutes / 60)}h${two(minutes)}m`;
}

export function ago(time) {
  const minutes = Math.floor((Date.now() - time) / 60000);
  if (minutes < 60) return minutes < 1 ? 'just now' : `${minutes} min ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} d ago`;
}
