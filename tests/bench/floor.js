// floor.js JOBS < PROMPTS: the cheapest way known to run a prompt per line on Codex, as a yardstick. One tuned
// app-server, an ephemeral thread per prompt, and no journal, check, retry or time limit.
const { spawn } = require('child_process');
const { EventEmitter, once } = require('events');
const fs = require('fs');
const readline = require('readline');

const OFF = ['allow_login_shell', 'agents.enabled', 'skills.include_instructions', 'tools.experimental_request_user_input.enabled',
  ...'apps goals image_generation multi_agent_v2 plugins shell_snapshot sleep_tool view_image'.split(' ').map((name) => `features.${name}`)];
const TUNING = [...OFF.map((key) => `${key}=false`), 'thread_unload_delay_secs=0', 'web_search="disabled"'];
const MUTED = Object.entries({
  account: ['rateLimits/updated'],
  item: ['agentMessage/delta', 'commandExecution/outputDelta', 'completed', 'started'],
  thread: ['closed', 'started', 'status/changed', 'tokenUsage/updated'],
  turn: ['diff/updated', 'started'],
}).flatMap(([subject, names]) => names.map((name) => `${subject}/${name}`));

const codex = spawn('codex', ['app-server', ...TUNING.flatMap((setting) => ['-c', setting])], { stdio: ['pipe', 'pipe', 'inherit'] });
const inbox = new EventEmitter();
let requests = 0;

function die(why) {
  console.error(`floor: ${why}`);
  process.exit(1);
}

codex.on('exit', () => codex.stdin.writableEnded || die('the server ended early'));
readline.createInterface(codex.stdout).on('line', (line) => {
  const { id, method, params, result, error } = JSON.parse(line);
  if (error) die(error.message);
  if (!method) inbox.emit(`reply ${id}`, result);
  if (method === 'turn/completed') inbox.emit(params.threadId, params.turn);
});

async function ask(method, params) {
  codex.stdin.write(`${JSON.stringify({ id: ++requests, method, params })}\n`);
  return (await once(inbox, `reply ${requests}`))[0];
}

async function drain(prompts) {
  while (prompts.length) {
    const input = [{ type: 'text', text: prompts.pop() }];
    const threadId = (await ask('thread/start', { cwd: process.cwd(), ephemeral: true, approvalPolicy: 'never' })).thread.id;
    const [[turn]] = await Promise.all([once(inbox, threadId),
      ask('turn/start', { threadId, input, sandboxPolicy: { type: 'workspaceWrite' } })]);
    if (turn.status !== 'completed') die(turn.error?.message ?? turn.status);
    await ask('thread/unsubscribe', { threadId });
    console.log(turn.items.at(-1).text);
  }
}

const prompts = fs.readFileSync(0, 'utf8').trimEnd().split('\n').reverse();
ask('initialize', { clientInfo: { name: 'floor', version: '1' }, capabilities: { optOutNotificationMethods: MUTED } })
  .then(() => Promise.all(Array.from({ length: Number(process.argv[2]) }, () => drain(prompts))))
  .then(() => codex.stdin.end());
