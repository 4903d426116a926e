// The one way out of the engine: calls to ucx-workflow, which trusts nothing in them.
'use strict';

const MAX_CHARACTERS = 32 << 20;
const MAX_AWAITED = 100000;

const { stringify } = JSON;
const calls = new Map();
let count = 0;
let spent = 0;

// The data travels as text within the line, so that data which the host cannot parse still gets an answer.
function send(op, data, call) {
  const json = stringify(data);
  if (json.length > MAX_CHARACTERS) throw new RangeError(`it is longer than the limit of ${MAX_CHARACTERS} characters`);
  native.send(stringify({ op, call, json }));
}

return {
  tell: (op, data) => send(op, data, 0),

  ask: (op, data) => new Promise((resolve, reject) => {
    if (calls.size >= MAX_AWAITED) throw new RangeError(`more than ${MAX_AWAITED} calls are waiting at once`);
    send(op, data, ++count);
    calls.set(count, { resolve, reject });
  }),

  settle(reply) {
    const { resolve, reject } = calls.get(reply.call);
    calls.delete(reply.call);
    spent = reply.spent;
    if (reply.error) reject(new Error(reply.error));
    else resolve(reply.value);
  },

  awaited: () => calls.size,
  spent: () => spent,
};
