#!/usr/bin/env node
// The ChatGPT service behind the real Codex in tests: HTTPS and WebSocket on loopback, with the model of script.js.
//
//   account.js CODEX_HOME FOLDER [LOG]
//
// Writes a made-up login and a config.toml that points here into CODEX_HOME, then prints the port.
// FOLDER holds key.pem, cert.pem and the catalog, models.json. Its calls.jsonl gets {path, status} for each call that is
// not for the model. LOG is as for codex.js, with `transport` too: "websocket" or "http".
// The environment chooses the scenario:
//   PLAN=NAME          the account's plan (default: plus, or enterprise with REQUIREMENTS)
//   REQUIREMENTS=TOML  what the organization requires; Codex asks only on a plan for organizations
//   TOKEN=expired      the access token is past its date; "revoked": it looks good, and the service refuses it
//   REFRESH=refused    the refresh token has expired too
//   USED=PERCENT       how much of the quota is reported as spent (12); it is @@quota that refuses a request
//   CREDITS=N          the balance of credits (0)
//   OUTAGE=N           the first N checks of the account get a 503
//   WEBSOCKET=refused  Codex has to fall back on HTTP
const fs = require('fs');
const { STATUS_CODES } = require('http');
const https = require('https');
const { WebSocketServer } = require('../../.tools/node_modules/ws');
const { httpReply, quotaResetsAt, readBody, respond, sendJson } = require('./script');

const [home, folder, log] = process.argv.slice(2);
const { REQUIREMENTS, PLAN = REQUIREMENTS ? 'enterprise' : 'plus', TOKEN, REFRESH, USED = 12, WEBSOCKET } = process.env;
const ACCOUNT = 'made-up-account';
const DAY = 86400;
const WINDOW_MINUTES = 300;
const CREDITS = { has_credits: process.env.CREDITS > 0, unlimited: false, balance: process.env.CREDITS ?? '0' };
const BAD_TOKEN = { error: { code: 'token_expired', message: 'Provided authentication token is expired.' } };
const used = Number(USED);
const verdict = { allowed: used < 100, limit_reached: used >= 100 };
const accepted = new Set();
let serial = 0;
let outage = Number(process.env.OUTAGE ?? 0);

// Codex reads the claims of a token, and checks no signature.
function makeTokens(seconds) {
  const claims = { jti: `t${++serial}`, exp: Math.floor(Date.now() / 1000) + seconds, email: 'test@example.invalid',
    'https://api.openai.com/auth': { chatgpt_plan_type: PLAN, chatgpt_account_id: ACCOUNT, chatgpt_user_id: 'made-up-user' } };
  const token = [{ alg: 'none' }, claims, 'unsigned'].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return { id_token: token, access_token: token, refresh_token: `refresh-${serial}` };
}

function grantTokens() {
  const tokens = makeTokens(DAY);
  accepted.add(`Bearer ${tokens.access_token}`);
  return tokens;
}

function record(path, status) {
  fs.appendFileSync(`${folder}/calls.jsonl`, `${JSON.stringify({ path, status })}\n`);
}

// What a good token gets, by the end of the path.
const PAGES = {
  '/models': () => JSON.parse(fs.readFileSync(`${folder}/models.json`, 'utf8')),
  '/accounts/check': () => ({ default_account_id: ACCOUNT, account_ordering: [ACCOUNT], accounts: [
    { id: ACCOUNT, plan_type: PLAN, workspace_backend_origin: 'NO_CONSTRAINT', account_routing_override: 'NO_CONSTRAINT' }] }),
  '/config/bundle': () => (REQUIREMENTS
    ? { requirements_toml: { enterprise_managed: [{ id: 'policy', name: 'policy', contents: REQUIREMENTS }] } } : {}),
  '/usage': () => ({ plan_type: PLAN, credits: CREDITS, rate_limit: { ...verdict, primary_window: { used_percent: used,
    limit_window_seconds: WINDOW_MINUTES * 60, reset_at: quotaResetsAt(), reset_after_seconds: quotaResetsAt() - Math.ceil(Date.now() / 1000) } } }),
};

// The status and the body for a call that does not reach the model.
function answerCall(path, auth) {
  if (path === '/oauth/token') {
    return REFRESH === 'refused' ? [401, { error: { code: 'refresh_token_expired', message: 'expired' } }] : [200, grantTokens()];
  }
  if (!accepted.has(auth)) return [401, BAD_TOKEN];
  if (path.endsWith('/accounts/check') && outage-- > 0) return [503, {}];
  const page = Object.keys(PAGES).find((end) => path.endsWith(end));
  return page ? [200, PAGES[page]()] : [404, {}];
}

function serveHttp(request, response) {
  const [path] = request.url.split('?');
  const auth = request.headers.authorization;
  readBody(request, (raw) => {
    if (request.method === 'POST' && path.endsWith('/responses') && accepted.has(auth)) {
      return respond({ home, log, body: JSON.parse(raw), bytes: raw.length, auth, notes: { transport: 'http' } }, httpReply(response));
    }
    const [status, value] = answerCall(path, auth);
    record(path, status);
    sendJson(response, status, value);
  });
}

// The transport of one request on a WebSocket, which outlives it. `remember` gets the id and the items of a whole reply.
function socketReply(socket, remember) {
  const send = (event) => socket.send(JSON.stringify(event));
  const items = [];
  let closed = () => {};
  const finish = () => {
    socket.off('close', finish);
    closed();
    closed = () => {};
  };
  socket.on('close', finish);
  return {
    refuse(status, error, headers) {
      send({ type: 'error', status, error, headers });
      finish();
    },
    emit(type, rest) {
      if (rest.item) items.push(rest.item);
      if (type === 'response.completed') remember(rest.response.id, items);
      send({ type, ...rest });
      if (type !== 'response.created') return;
      send({ type: 'codex.rate_limits', plan_type: PLAN, credits: CREDITS,
        rate_limits: { ...verdict, primary: { used_percent: used, window_minutes: WINDOW_MINUTES, reset_at: quotaResetsAt() } } });
    },
    end: (complete) => (complete ? finish() : socket.close()),
    gone: () => socket.readyState !== socket.OPEN,
    onClose: (callback) => { closed = callback; },
  };
}

// A request here holds only what is new since the reply that it names. The script and the log get the whole conversation.
function serveSocket(socket, auth) {
  const conversations = new Map();
  socket.on('error', () => socket.terminate()).on('message', (raw) => {
    const body = JSON.parse(raw);
    if (body.type !== 'response.create') return;
    body.input = [...conversations.get(body.previous_response_id) ?? [], ...body.input ?? []];
    const reply = socketReply(socket, (id, items) => conversations.set(id, [...body.input, ...items]));
    if (body.generate !== false) return respond({ home, log, body, bytes: raw.length, auth, notes: { transport: 'websocket' } }, reply);
    // Each thread warms its socket up with a request that wants no answer.
    const response = { id: `warm${++serial}` };
    reply.emit('response.created', { response });
    reply.emit('response.completed', { response });
    reply.end(true);
  });
}

const sockets = new WebSocketServer({ noServer: true });

function upgrade(request, stream, head) {
  const auth = request.headers.authorization;
  const status = WEBSOCKET === 'refused' ? 426 : accepted.has(auth) ? 101 : 401;
  record(request.url, status);
  if (status === 101) return sockets.handleUpgrade(request, stream, head, (socket) => serveSocket(socket, auth));
  stream.on('error', () => stream.destroy()).end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\ncontent-length: 0\r\n\r\n`);
}

const server = https.createServer({ key: fs.readFileSync(`${folder}/key.pem`), cert: fs.readFileSync(`${folder}/cert.pem`) }, serveHttp);

server.on('upgrade', upgrade).listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () => {
  const { port } = server.address();
  const base = `https://127.0.0.1:${port}/backend-api`;
  const tokens = TOKEN ? makeTokens(TOKEN === 'expired' ? -DAY : DAY) : grantTokens();
  fs.mkdirSync(home, { recursive: true });
  fs.writeFileSync(`${home}/auth.json`,
    JSON.stringify({ auth_mode: 'chatgpt', last_refresh: new Date(), tokens: { ...tokens, account_id: ACCOUNT } }));
  // Codex would compress a request over HTTP with zstd, which Node 20 cannot read.
  fs.writeFileSync(`${home}/config.toml`, [`chatgpt_base_url = "${base}"`, `openai_base_url = "${base}/codex"`,
    'check_for_update_on_startup = false', '[analytics]', 'enabled = false',
    '[features]', 'enable_request_compression = false', ''].join('\n'));
  console.log(port);
});
