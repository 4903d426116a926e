export const meta = {
  name: 'migrate',
  description: 'Make one edit in each file, and land those that pass a command. args: {goal, verify, files}',
  phases: [{ title: 'Find' }, { title: 'Edit' }],
};

const { goal, verify, files: named, ...unknown } = args ?? {};
if (!goal || !verify) throw new Error('give args as {"goal": "...", "verify": "COMMAND {file}"}');
if (Object.keys(unknown).length) throw new Error(`args takes goal, verify and files, not ${Object.keys(unknown)}`);

const paths = { type: 'array', items: { type: 'string' } };
const FILES = { type: 'object', properties: { files: paths }, required: ['files'] };
const found = named ? args : await agent(`List each file that must change, by relative path, to: ${goal}`,
  { label: 'find', phase: 'Find', sandbox: 'read-only', schema: FILES });
if (!found) throw new Error('the search for files failed');

const files = [...new Set([found.files].flat().map((file) => file.replace(/^\.\//, '')))];
const word = (file) => `'./${file.replaceAll("'", "'\\''")}'`;
const answers = await pipeline(files, (file) => agent(`${goal}\n\nDo this in ${file}, and in no other file.`, {
  label: file,
  phase: 'Edit',
  isolation: 'worktree',
  reply: 'summary',
  only: [`./${file}`],
  expectFiles: true,
  verify: verify.replaceAll('{file}', () => word(file)),
}));
const failed = files.filter((_, index) => answers[index] === null);
return { migrated: files.filter((file) => !failed.includes(file)), failed };
