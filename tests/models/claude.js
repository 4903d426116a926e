#!/usr/bin/env node
// The model behind the real Claude Code in tests: a Messages API on loopback that plays a script.
//
//   claude.js SCRIPT LOG
//
// Prints its port. SCRIPT is read at each request, and maps a word to the replies of the conversation whose opening
// has that word: {"MAIN": [{"name": "Agent", "input": {...}}, "done"]}. The Nth reply answers the Nth request, and is
// a text, a tool call, or an array of calls; anything else gets "ok". In a call, "@@REGEX" stands for the first group
// of that expression in what the model was last told.
// LOG gets a JSON line per request: the `word`, the `turn`, what it was `told` since its last reply, and whether that
// was an `error`. Each reply counts 100 input and 10 output tokens.
const fs = require('fs');
const http = require('http');

const [scriptPath, log] = process.argv.slice(2);
let replies = 0;

function textOf(value) {
  if (Array.isArray(value)) return value.map(textOf).join('\n');
  return typeof value === 'string' ? value : value ? textOf(value.text ?? value.content) : '';
}

function play({ messages, tools }) {
  const answers = messages.flatMap((message, at) => (message.role === 'assistant' ? [at] : []));
  const opening = textOf(messages.slice(0, answers[0]));
  const news = messages.slice((answers.at(-1) ?? -1) + 1);
  const told = textOf(news);
  const error = news.flatMap((message) => message.content).some((block) => block.is_error);
  const quote = (_, value) => (value?.startsWith?.('@@') ? new RegExp(value.slice(2), 'm').exec(told)?.[1] : value);
  const script = JSON.parse(fs.readFileSync(scriptPath, 'utf8'), quote);
  // Claude Code's side requests, for a title say, quote the conversation but offer no tool.
  const word = tools?.length ? Object.keys(script).find((key) => opening.includes(key)) : undefined;
  fs.appendFileSync(log, `${JSON.stringify({ word, turn: answers.length, told, error })}\n`);
  return script[word]?.[answers.length] ?? 'ok';
}

function respond(body, response) {
  const reply = play(body);
  const id = ++replies;
  const said = typeof reply === 'string';
  const emit = (type, rest) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  emit('message_start', { message: { id: `msg_${id}`, type: 'message', role: 'assistant', model: body.model,
    content: [], usage: { input_tokens: 100, output_tokens: 0 } } });
  [reply].flat().forEach((part, index) => {
    const [content_block, delta] = said ? [{ type: 'text', text: '' }, { type: 'text_delta', text: part }]
      : [{ type: 'tool_use', id: `toolu_${id}_${index}`, name: part.name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(part.input) }];
    emit('content_block_start', { index, content_block });
    emit('content_block_delta', { index, delta });
    emit('content_block_stop', { index });
  });
  emit('message_delta', { delta: { stop_reason: said ? 'end_turn' : 'tool_use' }, usage: { output_tokens: 10 } });
  emit('message_stop', {});
  response.end();
}

const server = http.createServer((request, response) => {
  if (request.method !== 'POST' || !/^\/v1\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end();
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk)).on('end', () => respond(JSON.parse(Buffer.concat(chunks)), response));
});

server.listen(0, '127.0.0.1', () => console.log(server.address().port));
