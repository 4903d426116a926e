// ultracodex added the rest of this script: it shows each agent's schema to the worker, and a failure as null.
async function agent(prompt, options) {
  const request = `${prompt}\nultracodex-options:${JSON.stringify({ schema: options?.schema })}`;
  const label = options?.label ?? String(prompt).slice(0, 60);
  const answer = await globalThis.agent(request, { ...options, label }).catch((error) => {
    if (!/without calling StructuredOutput/.test(error?.message)) throw error;
    return `ultracodex-failed: ${label} gave no value`;
  });
  if (typeof answer !== 'string' || !answer.startsWith('ultracodex-failed:')) return answer;
  globalThis.log(answer);
  return null;
}
