// Tells our programs what no settings file shows of this session, as lib/rights/claude_session.h has it.

const FILED = ['user', 'project', 'local'];
const MAX_VARIABLE_LENGTH = 30000; // a much longer one would keep every command from starting
let instructions;

// Of the agents whose workers are starting. In a worktree, the project's rules hold over again.
export const folders = new Map();

async function limits($) {
  const parts = [...new Set([await $.session.root(), ...folders.values()])].map((project) => ({ project }));
  const { value } = await $.state.get({ plugin: 'engine', key: 'rules' });
  const unfiled = (value?.rules ?? []).filter(({ behavior, source }) => behavior !== 'allow' && !FILED.includes(source));
  for (const [source, rules] of Map.groupBy(unfiled, (rule) => rule.source)) {
    const listed = (behavior) => rules.filter((rule) => rule.behavior === behavior).map(({ rule }) => rule);
    parts.push({ from: `its ${source} rules`, permissions: { deny: listed('deny'), ask: listed('ask') } });
  }
  for (const source of ['flag', 'policy']) {
    const { hooks } = await $.settings.read({ source });
    if (hooks) parts.push({ from: `its ${source} settings`, hooks });
  }
  return parts;
}

// Without them our programs still read the files, so a failure here must not stop the call.
export async function passLimits($) {
  const parts = await limits($).catch(() => undefined);
  const forms = parts ? [instructions ? [...parts, { instructions }] : parts, parts] : [];
  const text = forms.map((form) => JSON.stringify(form)).find(({ length }) => length <= MAX_VARIABLE_LENGTH);
  if (text) await $.env.set('UCX_CLAUDE_LIMITS', text);
}

export function registerLimits(on) {
  on('prompt.context', async ($, e, next) => {
    const context = await next(e);
    instructions = (context.instructionFiles ?? e.instructionFiles)?.map(({ path }) => path);
    return context;
  });
}
