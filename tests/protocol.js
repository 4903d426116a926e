// protocol.js SCHEMA REQUESTS: checks each JSON line against Codex's ClientRequest schema, and prints the methods seen.
const fs = require('fs');
const Ajv = require('../.tools/node_modules/ajv');

const schema = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
// The server ignores a misspelt field, so the schema as generated would let one through.
for (const [name, definition] of Object.entries(schema.definitions)) {
  if (name.endsWith('Params') && definition.properties) definition.additionalProperties = false;
}
const fits = new Ajv({ format: false, unknownFormats: 'ignore' }).compile(schema);
const requests = fs.readFileSync(process.argv[3], 'utf8').trim().split('\n').map((line) => JSON.parse(line)).filter(({ id }) => id);
const unfit = requests.filter((request) => !fits(request));
console.log(unfit.length ? JSON.stringify(unfit) : [...new Set(requests.map(({ method }) => method))].sort().join(' '));
process.exitCode = unfit.length ? 1 : 0;
