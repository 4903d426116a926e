// What several files of scenes share.
const { execFileSync } = require('child_process');

const sh = (line) => execFileSync('bash', ['-ec', line], { encoding: 'utf8' }).trim();

// Writes the newest run as a file, and returns its URL.
const exported = () => `file://${process.cwd()}/${sh('ucx-dash --export -o ../export.html')}`;

async function markupStaysText(page, markup) {
  await page.openUnit('markup');
  for (const tab of ['Answer', 'Transcript']) {
    await page.click('#files button', tab);
    await page.has('#file pre', markup);
    await page.count('main :is(img, script, u), #unit :is(img, script, u)', 0);
  }
  await page.is(() => 'ran' in window, false);
}

async function opensDiff(page) {
  await page.openUnit('edit');
  await page.click('#files button', 'Diff');
  await page.has('.diff h4', 'README.md');
  await page.has('.diff .add', '+goodbye');
  await page.has('.diff .remove', '-hello');
  await page.is(() => new Set(['.add', '.remove'].map((kind) => getComputedStyle(document.querySelector(kind)).backgroundColor)).size, 2);
}

module.exports = { exported, markupStaysText, opensDiff, sh };
