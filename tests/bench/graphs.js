// What the cases that run a step graph share.
const WIDTH = 16;

// A `prepare`: ../steps.json in layers, where a step uses the answers of two in the layer before, and ../tasks with
// as many plain prompts.
function chain({ size, write }) {
  const steps = Array.from({ length: size }, (_, n) => {
    const sources = n < WIDTH ? [] : [n - WIDTH, n - 1 - (n % WIDTH)].map((source) => `s${source}`);
    const used = sources.map((id) => `{{steps.${id}.summary}}`).join(' ');
    return { id: `s${n}`, depends_on: sources, schema: null, prompt: `Task ${n}. ${used}` };
  });
  write('../steps.json', JSON.stringify(steps));
  write('../tasks', steps.map((_, n) => `Task ${n}.\n`).join(''));
}

module.exports = { chain };
