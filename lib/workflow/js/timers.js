// setTimeout and its kin, on a clock that scripts cannot read.
'use strict';

const MAX_DELAY = 2 ** 31 - 1;

const queue = []; // the earliest first; a cleared one stays until it is at the head
const live = new Set();
let clock = 0;
let count = 0;

function schedule(timer) {
  timer.due = clock + timer.wait;
  let low = 0;
  for (let high = queue.length; low < high;) {
    const middle = (low + high) >> 1;
    if (queue[middle].due <= timer.due) low = middle + 1;
    else high = middle;
  }
  queue.splice(low, 0, timer);
}

const start = (repeats) => (callback, ms, ...values) => {
  if (typeof callback !== 'function') throw new TypeError('a timer needs a function');
  const wait = Math.min(Math.max(Number(ms) || 0, 1), MAX_DELAY);
  schedule({ id: ++count, wait, repeats, run: () => callback(...values) });
  live.add(count);
  return count;
};

const clear = (id) => void live.delete(id);

function earliest() {
  while (queue.length && !live.has(queue[0].id)) queue.shift();
  return queue[0];
}

return {
  globals: { setTimeout: start(false), setInterval: start(true), clearTimeout: clear, clearInterval: clear },
  setClock: (now) => void (clock = now),
  delay: (now) => (earliest() ? Math.max(0, Math.ceil(earliest().due - now)) : -1),

  // One at a time, so that the promises which a timer settles go on before the next timer runs.
  fire() {
    if (!(earliest()?.due <= clock)) return;
    const timer = queue.shift();
    if (timer.repeats) schedule(timer);
    else clear(timer.id);
    try {
      timer.run();
    } catch (error) {
      require('report').failure(error, 'a timer');
    }
  },
};
