// One task in the interactive Claude Code, under tmux, on a model that plays a script and prices what it is sent.
const { execFileSync } = require('child_process');
const { once } = require('events');
const fs = require('fs');
const http = require('http');
const { setTimeout: pause } = require('timers/promises');

// For a byte, against one of input with no cache.
const PRICE = { cached: 0.1, written: 1.25, output: 5 };
const TASK = 'THE-TASK';
const PATIENCE_MS = 180000;

function textOf(value) {
  if (Array.isArray(value)) return value.map(textOf).join('\n');
  return typeof value === 'string' ? value : textOf(value?.text ?? value?.content ?? '');
}

// A request as the pieces that a cache compares. Claude Code's billing line differs each time, and is not cached.
function piecesOf({ tools, system, messages }) {
  const said = messages.flatMap(({ content }) => (typeof content === 'string' ? [{ text: content }] : content));
  return [...tools, ...system, ...said].filter(({ text }) => !text?.startsWith('x-anthropic-billing'))
    .map((piece) => piece.text ?? JSON.stringify({ ...piece, cache_control: undefined }));
}

const bytesOf = (pieces) => pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0);

function sharedStart(one, other) {
  const at = one.findIndex((piece, i) => piece !== other[i]);
  return at < 0 ? one.length : at;
}

function stream(response, model, reply, id) {
  const emit = (type, rest) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`);
  const usage = { input_tokens: 1, output_tokens: 1 };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  emit('message_start', { message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage } });
  [reply].flat().forEach((part, index) => {
    const content_block = part.name ? { type: 'tool_use', id: `toolu_${id}_${index}`, name: part.name, input: {} } : { type: 'text', text: '' };
    const delta = part.name ? { type: 'input_json_delta', partial_json: JSON.stringify(part.input) } : { type: 'text_delta', text: part };
    emit('content_block_start', { index, content_block });
    emit('content_block_delta', { index, delta });
    emit('content_block_stop', { index });
  });
  emit('message_delta', { delta: { stop_reason: typeof reply === 'string' ? 'end_turn' : 'tool_use' }, usage });
  emit('message_stop', {});
  response.end();
}

// `next(told)` gives each reply of the main thread from all that it has been told, and null for the last.
function makeModel({ earlier, next, answer }) {
  const bill = { requests: 0, cost: 0, done: false };
  const cache = [];
  let count = 0;
  function reply(body) {
    if (!body.tools?.length) return 'A title';
    const pieces = piecesOf(body);
    const told = textOf(body.messages.filter(({ role }) => role !== 'assistant'));
    if (!told.includes(TASK) && cache.length) {
      bill.fault = `a subagent ran on Claude: ${told.slice(-300)}`;
      return 'Done.';
    }
    if (!told.includes(TASK)) {
      cache.push([...pieces, earlier]);
      return earlier;
    }
    const turn = next(told);
    const cached = bytesOf(pieces.slice(0, Math.max(...cache.map((old) => sharedStart(pieces, old)))));
    const output = Buffer.byteLength(JSON.stringify(turn ?? answer));
    cache.push(pieces);
    bill.requests++;
    bill.cost += (PRICE.cached * cached + PRICE.written * (bytesOf(pieces) - cached) + PRICE.output * output) / 1000;
    bill.told = told;
    bill.done = !turn;
    return turn ?? answer;
  }
  const server = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    if (!/^\/v1\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end();
    const asked = JSON.parse(body);
    return stream(response, asked.model, reply(asked), ++count);
  });
  return { server, bill };
}

// Has a first exchange whose answer is `earlier`, then types `prompt`. Returns the requests and the cost of the second.
async function converse({ home, cwd, env, flags, prompt, earlier, next, answer }) {
  const mark = 'END-OF-EARLIER';
  const { server, bill } = makeModel({ earlier: `${earlier}\n\n${mark}`, next, answer });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const key = 'sk-ant-scripted';
  fs.writeFileSync(`${home}/.claude.json`, JSON.stringify({ hasCompletedOnboarding: true, theme: 'dark',
    customApiKeyResponses: { approved: [key] }, projects: { [cwd]: { hasTrustDialogAccepted: true } } }));
  const variables = { ...env, SHELL: '/bin/bash', ANTHROPIC_API_KEY: key, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_TMPDIR: home, ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}` };
  const socket = `${home}/tmux-${server.address().port}`;
  const tmux = (...words) => execFileSync('tmux', ['-u', '-S', socket, ...words], { cwd, env: variables, encoding: 'utf8' });
  const screen = () => tmux('capture-pane', '-p');
  async function until(what, holds) {
    for (const deadline = Date.now() + PATIENCE_MS; !holds(); await pause(100)) {
      if (bill.fault || Date.now() > deadline) throw new Error(bill.fault ?? `gave up waiting for ${what}:\n${screen()}`);
    }
  }
  tmux('new-session', '-d', '-x', '160', '-y', '50', 'claude', 'hello', '--permission-mode', 'acceptEdits', ...flags);
  try {
    await until('the first answer', () => screen().includes(mark) && !screen().includes('esc to interrupt'));
    // More at once would be taken for a paste.
    let typed = '';
    for (const words of `${prompt} ${TASK}`.match(/.{1,300}/g)) {
      tmux('send-keys', '-l', '--', words);
      typed += words.replace(/\s/g, '');
      await until('the typed task', () => screen().replace(/\s/g, '').includes(typed));
    }
    tmux('send-keys', 'Enter');
    await until('the last answer', () => bill.done);
    return bill;
  } finally {
    tmux('kill-server');
    server.close().closeAllConnections();
  }
}

module.exports = { converse };
