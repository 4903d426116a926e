#!/usr/bin/env node
// The model behind the real Codex in tests: a Responses API on loopback that obeys @@ lines in the prompt.
//
//   codex.js CODEX_HOME [LOG]
//
// Writes CODEX_HOME/config.toml to point Codex here, then prints the port. LOG gets a JSON line per request.
// script.js lists the directives.
const fs = require('fs');
const http = require('http');
const { httpReply, readBody, respond } = require('./script');

const [home, log] = process.argv.slice(2);

const server = http.createServer((request, response) => {
  if (request.method !== 'POST' || !request.url.endsWith('/responses')) return response.writeHead(404).end();
  readBody(request, (raw) => {
    respond({ home, log, body: JSON.parse(raw), bytes: raw.length, auth: request.headers.authorization }, httpReply(response));
  });
});

server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () => {
  const { port } = server.address();
  fs.mkdirSync(home, { recursive: true });
  fs.writeFileSync(`${home}/config.toml`, ['model_provider = "scripted"', 'check_for_update_on_startup = false',
    '[analytics]', 'enabled = false', '[model_providers.scripted]', 'name = "scripted"', 'wire_api = "responses"',
    `base_url = "http://127.0.0.1:${port}/v1"`, 'request_max_retries = 0', 'stream_max_retries = 0', ''].join('\n'));
  console.log(port);
});
