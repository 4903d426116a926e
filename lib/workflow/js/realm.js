// Takes from the language whatever would make a replay differ from the first run, or block it unseen.
'use strict';

const refuse = (what) => {
  throw new Error(require('source').unrepeatable(what));
};

for (const name of ['Atomics', 'SharedArrayBuffer', 'WebAssembly', 'WeakRef', 'FinalizationRegistry']) {
  delete globalThis[name];
}
delete globalThis.Temporal?.Now;

Math.random = () => refuse('Math.random()');
Date.now = () => refuse('Date.now()');
globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  apply: () => refuse('Date()'),
  construct: (target, values, derived) => (
    values.length ? Reflect.construct(target, values, derived) : refuse('new Date()')),
});

// A formatter that is given no date reads the clock.
const formatter = Intl.DateTimeFormat.prototype;
const given = (date) => (date === undefined ? refuse('Formatting the present time') : date);
const boundFormat = Object.getOwnPropertyDescriptor(formatter, 'format').get;
const { formatToParts } = formatter;
Object.defineProperty(formatter, 'format', {
  get() {
    return (date) => boundFormat.call(this)(given(date));
  },
});
formatter.formatToParts = function (date) {
  return formatToParts.call(this, given(date));
};
