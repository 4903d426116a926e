// The model that codex.js and account.js serve: it obeys @@ lines in the prompt.
//
// The newest user message with directives is the script:
//   @@run CMD        call the shell tool; several run in order
//   @@add FILE       before those, create FILE with a patch, which Codex reports as an edit
//   @@say TEXT       the answer, with \n for a new line (default: "done", or a value that fits the output schema)
//   @@fix CMD        @@run for a later turn that follows an answer and has no directives of its own
//   @@then TEXT      @@say for such a turn
//   @@echo           answer with what the last command printed
//   @@pad BYTES      lengthen the answer
//   @@sleep MS       wait before each reply (default: $LATENCY_MS)
//   @@gate FILE      hold each reply until FILE exists
//   @@http CODE [N]  refuse the first N requests (default: all) with that status
//   @@quota [N]      refuse them with the usage limit reached; it resets in $QUOTA_SECONDS (3600)
//   @@drop [N]       cut the stream of the first N requests
//   @@hang           open the stream and never finish it
//   @@fail CODE [N]  end the stream of the first N requests with that error, such as server_is_overloaded
//   @@why TEXT       the message of @@http or @@fail
//   @@stream N       send the answer after N deltas of reasoning and N of text, $DELTA_MS (0) apart
//   @@reroute MODEL  say that this model answered
//   @@written N      count N tokens as written to the cache
//   @@tokens N       count N input tokens for a reply that calls a tool; enough of them make Codex compact the thread
// `@@run:NAME CMD`, and any other likewise, applies only to a model whose name contains NAME.
//
// For prompts that a test does not write itself, CODEX_HOME/rules.json is read at each request:
// [{"match": REGEX, "script": "@@say ..."}]. The first rule that matches the conversation's user text is the script,
// with $1... replaced. $KEEP_BODIES=1 logs whole requests. Each reply counts 1000 input tokens, 200 of them cached,
// and 50 output tokens.
const fs = require('fs');
const { setTimeout: sleep } = require('timers/promises');

const USAGE = { input_tokens: 1000, input_tokens_details: { cached_tokens: 200 }, output_tokens: 50,
  output_tokens_details: { reasoning_tokens: 10 }, total_tokens: 1050 };
const timesAsked = new Map();
let replies = 0;
let open = 0;

function textOf(value) {
  if (Array.isArray(value)) return value.map(textOf).join('\n');
  return typeof value === 'string' ? value : value ? textOf(value.text ?? value.content ?? value.output) : '';
}

function sample(schema) {
  const kind = [schema.type].flat()[0];
  if ('const' in schema) return schema.const;
  if (schema.enum) return schema.enum[0];
  if (schema.anyOf) return sample(schema.anyOf[0]);
  if (kind === 'array') return Array.from({ length: schema.minItems ?? 0 }, () => sample(schema.items));
  if (kind === 'object') return Object.fromEntries(Object.entries(schema.properties ?? {}).map(([k, s]) => [k, sample(s)]));
  if (kind === 'integer' || kind === 'number') return schema.minimum ?? 1;
  return kind === 'null' ? null : kind === 'boolean' || 'done';
}

function ruleFor(home, text) {
  if (!fs.existsSync(`${home}/rules.json`)) return undefined;
  for (const rule of JSON.parse(fs.readFileSync(`${home}/rules.json`, 'utf8'))) {
    const found = new RegExp(rule.match, 's').exec(text);
    if (found) return rule.script.replace(/\$(\d)/g, (_, group) => found[group]);
  }
}

// What the conversation asks of this reply.
function readScript(home, { input = [], model }) {
  const asked = input.flatMap((item, at) => (item.role === 'user' ? [at] : []));
  const newest = asked.at(-1);
  const directed = asked.findLast((at) => textOf(input[at]).includes('@@'));
  const answered = input.findLastIndex((item) => item.role === 'assistant');
  const ruled = ruleFor(home, textOf(asked.map((at) => input[at])));
  const text = ruled ?? textOf(input[directed ?? newest]);
  const start = ruled === undefined ? directed ?? newest : 0;
  const outputs = input.slice(Math.max(start, answered)).filter((item) => item.type?.endsWith('call_output'));
  const all = (word) => [...text.matchAll(new RegExp(`@@${word}\\b(?::(\\S+))? ?(.*)`, 'g'))]
    .filter(([, name]) => model.includes(name ?? '')).map(([, , rest]) => rest.trim());
  return { text, all, outputs, later: answered > start, prompt: textOf(input[newest]) };
}

function nextItem(body, { all, outputs, later }) {
  const patches = all('add').map((file) => `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${file}\n+new\n*** End Patch\nEND`);
  const cmd = (later ? all('fix') : [...patches, ...all('run')])[outputs.length];
  if (cmd !== undefined) {
    const ids = { id: `c${replies}`, call_id: `call${replies}` };
    const call = JSON.stringify({ cmd, yield_time_ms: cmd.endsWith('#bg') ? 250 : 30000 });
    if (body.tools?.some((tool) => tool.name === 'exec_command')) {
      return { ...ids, type: 'function_call', name: 'exec_command', arguments: call };
    }
    return { ...ids, type: 'custom_tool_call', name: 'exec', input: `text((await tools.exec_command(${call})).output)` };
  }
  const schema = body.text?.format?.schema;
  const said = (later && all('then')[0]) || all('say')[0];
  const answer = all('echo').length ? textOf(outputs.at(-1)).replace(/^[^]*?Output:\n+/, '')
    : said?.replaceAll('\\n', '\n') ?? (schema ? JSON.stringify(sample(schema)) : 'done');
  const text = answer + 'é'.repeat((all('pad')[0] ?? 0) / 2);
  return { type: 'message', role: 'assistant', id: `m${replies}`, content: [{ type: 'output_text', text }] };
}

function usageOf(item, all) {
  const input_tokens = Number((item.call_id && all('tokens')[0]) ?? USAGE.input_tokens);
  return { ...USAGE, input_tokens, total_tokens: input_tokens + USAGE.output_tokens,
    input_tokens_details: { ...USAGE.input_tokens_details, cache_write_tokens: Number(all('written')[0] ?? 0) } };
}

async function streamUpTo(answer, count, reply) {
  const deltas = async (type) => {
    for (let i = 0; i < count && !reply.gone(); i++) {
      reply.emit(type, { delta: 'word ', summary_index: 0 });
      if (process.env.DELTA_MS) await sleep(Number(process.env.DELTA_MS));
    }
  };
  const reasoning = { type: 'reasoning', id: `${answer.id}-reasoning`, summary: [] };
  reply.emit('response.output_item.added', { item: reasoning });
  await deltas('response.reasoning_summary_text.delta');
  reply.emit('response.output_item.done', { item: reasoning });
  reply.emit('response.output_item.added', { item: { ...answer, content: [] } });
  await deltas('response.output_text.delta');
}

// Answers one request of the Responses API, and adds a line about it to `log`, with whatever `notes` holds.
// `reply` is the transport: refuse(status, error, headers), emit(type, rest), end(complete), gone() and onClose(callback).
async function respond({ home, log, body, bytes, auth, notes }, reply) {
  open++;
  reply.onClose(() => open--);
  const script = readScript(home, body);
  const { all } = script;
  const nth = (timesAsked.get(script.text) ?? 0) + 1;
  timesAsked.set(script.text, nth);
  const still = (times) => times !== undefined && nth <= (Number(times) || Infinity);
  if (log) {
    fs.appendFileSync(log, `${JSON.stringify({ at: Date.now(), bytes, inFlight: open, model: body.model,
      effort: body.reasoning?.effort, tier: body.service_tier, schema: body.text?.format?.schema,
      cacheKey: body.prompt_cache_key, auth, prompt: script.prompt, ...notes,
      body: process.env.KEEP_BODIES ? body : undefined })}\n`);
  }
  await sleep(Number(all('sleep')[0] ?? process.env.LATENCY_MS ?? 0));
  while (all('gate').some((file) => !fs.existsSync(file)) && !reply.gone()) await sleep(10);

  const [code, times = ''] = all('http')[0]?.split(/\s+/) ?? [];
  if (code && still(times)) return reply.refuse(Number(code), { message: all('why')[0] ?? `scripted ${code}` });
  if (still(all('quota')[0])) {
    const resets_at = quotaResetsAt();
    return reply.refuse(429, { type: 'usage_limit_reached', plan_type: 'plus', resets_at },
      { 'x-codex-primary-used-percent': '100', 'x-codex-primary-reset-at': String(resets_at) });
  }

  const id = `r${++replies}`;
  const [standIn] = all('reroute');
  reply.emit('response.created', { response: { id, headers: standIn && { 'openai-model': standIn } } });
  if (all('hang').length) return;
  if (still(all('drop')[0])) return reply.end(false);
  const [fault, faults = ''] = all('fail')[0]?.split(/\s+/) ?? [];
  if (fault && still(faults)) {
    reply.emit('response.failed', { response: { id, error: { code: fault, message: all('why')[0] ?? `scripted ${fault}` } } });
    return reply.end(true);
  }
  const item = nextItem(body, script);
  if (item.role && all('stream').length) await streamUpTo(item, Number(all('stream')[0]), reply);
  reply.emit('response.output_item.done', { item });
  reply.emit('response.completed', { response: { id, usage: usageOf(item, all) } });
  reply.end(true);
}

function quotaResetsAt() {
  return Math.ceil(Date.now() / 1000) + Number(process.env.QUOTA_SECONDS ?? 3600);
}

function sendJson(response, status, value, headers) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

// The transport of a request over HTTP: server-sent events.
function httpReply(response) {
  return {
    refuse: (status, error, headers) => sendJson(response, status, { error }, headers),
    emit(type, rest) {
      if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`);
    },
    end: () => response.end(),
    gone: () => response.destroyed,
    onClose: (callback) => response.on('close', callback),
  };
}

// Calls back with the whole body, unless the client leaves first.
function readBody(request, callback) {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk)).on('end', () => callback(Buffer.concat(chunks)));
}

module.exports = { httpReply, quotaResetsAt, readBody, respond, sendJson };
