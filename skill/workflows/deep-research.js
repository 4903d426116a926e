export const meta = {
  name: 'deep-research',
  description: 'Search until nothing new turns up, check each claim, and report. args: {topic, mode}',
  phases: [{ title: 'Search' }, { title: 'Verify' }, { title: 'Report' }],
};

const given = typeof args === 'string' ? { topic: args } : args ?? {};
const { topic, mode = 'web', rounds = 3, skeptics = 1, claims: most = 30, ...unknown } = given;
const where = {
  web: 'Search the web and read primary sources. A source is a URL.',
  code: 'Read this repository. A source is a file and line.',
}[mode];
if (!topic || !where) throw new Error('give args as {"topic": "...", "mode": "web" or "code"}');
if (Object.keys(unknown).length) {
  throw new Error(`args takes topic, mode, rounds, skeptics and claims, not ${Object.keys(unknown)}`);
}

const ANGLES = ['the main facts', 'evidence against, limits and failures', 'alternatives and recent changes'];
const text = { type: 'string' };
const CLAIM = { type: 'object', properties: { claim: text, source: text }, required: ['claim', 'source'] };
const FINDINGS = { type: 'object', properties: { findings: { type: 'array', items: CLAIM } }, required: ['findings'] };
const search = mode === 'web';
const describe = ({ claim, source }) => `${claim} (${source})`;

phase('Search');
const answers = await parallel(ANGLES.map((angle) => () => loopUntilDry(
  (round, _, { seenList }) => `Research: ${topic}\nYour angle: ${angle}. ${where}
Give up to five claims that matter and are not below, or none.\n${seenList.join('\n')}`,
  { label: angle, search, schema: FINDINGS, maxRounds: rounds, dryRounds: 1,
    dedupe: true, dedupeKey: (found) => found.claim },
)));
const found = answers.flat().flatMap((answer) => answer?.findings ?? []);
const claims = [...new Map(found.map((finding) => [finding.claim, finding])).values()];

phase('Verify');
const unchecked = claims.splice(most);
const context = `Research on: ${topic}. ${where}`;
const confirmed = await adversarialVerify(claims, { skeptics, search, describe, context });

phase('Report');
const report = confirmed.length ? await agent(`Write a short report on: ${topic}
Use only these checked claims, cite their sources, and say what they leave open.
${confirmed.map(describe).join('\n')}`,
{ label: 'report', sandbox: 'read-only' }) : null;
return { report, confirmed, unconfirmed: claims.filter((claim) => !confirmed.includes(claim)), unchecked };
