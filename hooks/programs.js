// Our programs, as the module calls them.

const MAX_RUN_MS = 600000;

export async function run($, argv, stdin) {
  // By CLAUDE_PID our programs find the session's command line.
  const env = await $.process.hookEnv().catch(() => ({ CLAUDE_PLUGIN_ROOT: $.plugin.root }));
  return $.process.run([`${$.plugin.root}/bin/${argv[0]}`, ...argv.slice(1)], { stdin, env, timeoutMs: MAX_RUN_MS });
}

// Puts a question of lib/hook/call.h to ucx-hook. With no answer, `trouble` says why.
export async function ask($, hook_event_name, call) {
  const event = { hook_event_name, session_id: await $.session.id(), cwd: await $.session.cwd(), ...call };
  const { stdout, stderr } = await run($, ['ucx-hook'], JSON.stringify(event));
  return stdout ? JSON.parse(stdout) : { trouble: stderr };
}
