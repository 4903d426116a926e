// Turns a script's text into a function, and errors back into its file and line. The engine's C API has no modules,
// so `export` and `import` are rewritten in place; the engine's own parser tells code from strings and comments.
'use strict';

const MODULE_SYNTAX = new RegExp([
  /\bexport\s+(?<fallback>default\b)/,
  /\bexport\s+(?=(?:const|let|var|class|(?:async\s+)?function)\b[\s*]*(?<name>[\w$]*))/,
  /\bimport\b(?![(.])\s*(?:\{(?<imports>[\w\s,]*)\}\s*from\s*(?:'.*?'|".*?"))?/,
].map((form) => form.source).join('|'), 'g');
const UNREPEATABLE = /(?<![\w$.])(?:Date\.now|Math\.random|new Date(?=\(\)))(?=\()/g;
const LINE_END = /\r\n?|[\n\u2028\u2029]/g;
const LITERAL_TOKEN = new RegExp([
  /\s+|\/\/.*|\/\*[^]*?\*\//,
  /'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"|`(?:[^`\\$]|\\[^]|\$(?!\{))*`/,
  /[\w$]+(?=\s*:)|(?:true|false|null)\b|[\d.]+|[-+,:{}[\]]/,
].map((form) => form.source).join('|'), 'gy');
const LEFT_OPEN = 'the script ends with a bracket, quote or comment left open';

const files = [];
const places = new WeakMap();

const unrepeatable = (what) => `${what} would differ when the run is resumed; pass the value in args`;
const blank = (text) => text.replace(/./g, ' ');
const splice = (text, at, length, insert) => text.slice(0, at) + insert + text.slice(at + length);

// The script is the body of an inner function, so it may declare any of `names` for itself. That stands in square
// brackets, so that one `})` too many is an error where it is.
const opening = (names) => `'use strict'; (function ({${names}}, $exports) { return [async function () { `;
const wrap = (text, names = [], last = '') => `${opening(names)}${text}\n;${last}}][0](); })`;
const faultIn = (text) => native.check(wrap(text));

function refuse(message, file, line) {
  const error = new SyntaxError(message);
  places.set(error, `${file}:${line}`);
  throw error;
}

// Where a fault is. The parser may name the line of the token after it, so this is the first line at which the script,
// cut off there, has the same fault. 0 if it has that fault only at its end.
function lineOf(fault, text) {
  const lines = text.split(LINE_END);
  const shows = (count) => native.check(opening([]) + lines.slice(0, count).join('\n'))?.message === fault.message;
  let high = Math.min(fault.line ?? 1, lines.length);
  if (/EOF|end of script|not closed/.test(fault.message)) return 0;
  if (!shows(high)) return fault.line > lines.length ? 0 : high;
  for (let low = 1; low < high;) {
    const middle = (low + high) >> 1;
    if (shows(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}

// The module syntax on that line that is code: only there does a stray character upset the parser.
function moduleSyntaxOn(text, line) {
  const starts = [0, ...Array.from(text.matchAll(LINE_END), (end) => end.index + end[0].length)];
  for (const found of text.matchAll(MODULE_SYNTAX)) {
    if (found.index >= starts[line]) break;
    if (found.index + found[0].length < starts[line - 1]) continue;
    if (/^Invalid character.*@/.test(faultIn(splice(text, found.index, 0, '@'))?.message)) return found;
  }
}

// The object that is assigned at the start of `text`, if it is a plain literal. Nothing else in the script is run.
function literalIn(text) {
  const start = /^[^=]*=/.exec(text)?.[0].length;
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(LITERAL_TOKEN)) {
    if (token === '{') depth++;
    if (token !== '}' || --depth > 0) continue;
    const literal = `(${text.slice(start, start + index + 1)})`;
    return native.check(literal) ? undefined : native.evaluate(literal, 'meta');
  }
}

// Gives { meta, start(scope) }, or throws a SyntaxError.
function compile({ source, file }, names) {
  const exported = new Map();
  let text = source.replace(/^#!.*/, blank);
  for (let fault; (fault = faultIn(text));) {
    const found = moduleSyntaxOn(text, fault.line);
    const line = found ? fault.line : lineOf(fault, text);
    if (!line) refuse(LEFT_OPEN, file, text.trimEnd().split(LINE_END).length);
    if (!found) refuse(fault.message, file, line);
    const { fallback, name, imports } = found.groups;
    if (!fallback && name === undefined && !imports?.match(/\w+/g)?.every((wanted) => names.includes(wanted))) {
      refuse('a script cannot import: it has no files, processes or network', file, line);
    }
    if (name) exported.set(name, text.slice(found.index));
    const insert = (fallback ? ';$exports.default =' : ';') + found[0].replace(/.+/g, '');
    text = splice(text, found.index, found[0].length, insert);
  }

  const early = faultIn(text.replace(UNREPEATABLE, '@'));
  if (early) refuse(unrepeatable(`${text.split(LINE_END)[early.line - 1].match(UNREPEATABLE)[0]}()`), file, early.line);

  const url = `script-${files.push(file) - 1}`;
  const last = exported.has('run') ? '$exports.default ??= run;' : '';
  return {
    meta: exported.has('meta') ? literalIn(exported.get('meta')) : undefined,
    async start(scope) {
      const exports = {};
      const returned = await native.evaluate(wrap(text, names, last), url)(scope, exports);
      if (returned !== undefined) return returned;
      return typeof exports.default === 'function' ? exports.default(scope.context) : exports.default;
    },
  };
}

// "FILE:LINE" of the innermost script on the error's stack.
function placeOf(error) {
  const [, index, line] = /(?:^|@)script-(\d+):(\d+)/m.exec(error?.stack) ?? [];
  return places.get(error) ?? (line && `${files[index]}:${line}`);
}

// Makes `action`, which is async, blame the line that called it for an error that has no line of its own.
const located = (action) => (...values) => {
  const place = placeOf(new Error());
  return action(...values).catch((error) => {
    if (place && error instanceof Error && !placeOf(error)) places.set(error, place);
    throw error;
  });
};

function explain(error, file) {
  const place = placeOf(error) ?? file;
  const text = error?.name === 'Error' ? error.message : require('report').show(error);
  return place ? `${place}: ${text}` : text;
}

return { compile, explain, located, unrepeatable };
