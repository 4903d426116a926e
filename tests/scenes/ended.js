// A real batch that has ended and been resumed, and its tree.
const { sh } = require('./common');

// In the page: the colours along the timeline's row at `y`, by their names, without the gaps.
function coloursAt(y) {
  const canvas = document.getElementById('timeline');
  const names = Object.fromEntries(['ok', 'failed', 'repair']
    .map((name) => [getComputedStyle(canvas).getPropertyValue(`--${name}-fill`), name]));
  const { data } = canvas.getContext('2d').getImageData(0, y, canvas.width, 1);
  const hex = (x) => `#${[...data.slice(4 * x, 4 * x + 3)].map((part) => part.toString(16).padStart(2, '0')).join('')}`;
  return Array.from({ length: canvas.width }, (_, x) => data[4 * x + 3] === 255 && names[hex(x)]).filter(Boolean)
    .filter((name, i, all) => name !== all[i - 1]);
}

module.exports = {
  async 'a reused unit has the answer and tokens of its first execution'(page) {
    await page.texts('#units .outcome', ['reused', 'reused', 'failed: verify', 'held', 'skipped: dependency']);
    await page.openUnit('good');
    await page.has('#file pre', 'first answer');
    await page.has('#unit-head', '1.6k fresh');
  },

  async 'its evidence is in its row, its panel and the summary'(page) {
    await page.has('#unit-good', 'fixed');
    await page.has('#unit-head', 'the check failed before, and passes now');
    await page.press('s');
    await page.has('#run-report .chart', 'fixed: failed before2');
    await page.has('#run-report .chart', 'held: changed its tests');
    await page.press('t');
  },

  async 'five-digit line numbers stay apart'(page) {
    await page.press('3');
    await page.has('.diff .add', '20001');
    await page.is(() => [...document.querySelectorAll('.diff b')].filter((number) => number.textContent).every((number) => {
      const text = document.createRange();
      text.selectNodeContents(number);
      const [inner, outer] = [text, number].map((one) => one.getBoundingClientRect());
      return inner.left > outer.left && inner.right < outer.right;
    }), true);
  },

  async 'a repaired unit is a failed try and then a pass'(page) {
    await page.go(`${sh('ls "$STATE/runs"')}?filter=mended`);
    await page.count('#units .row', 1);
    await page.is(coloursAt, ['failed', 'ok'], 58);
    await page.go(sh('ls "$STATE/runs"'));
  },

  async 'a failed unit opens at its error, and at the failure in its output, without colour codes'(page) {
    await page.openUnit('bad');
    await page.inSight('#unit-head .sub + .note', 'Error');
    await page.texts('#files [aria-selected="true"]', ['Verify']);
    await page.inSight('#file mark', 'AssertionError: one is not two');
    await page.is(() => /␛|\[31m/.test(document.getElementById('unit').textContent), false);
  },

  async 'a held patch shows its lines and how to land it'(page) {
    await page.openUnit('held');
    await page.has('#unit-head .note', 'test/one.test.js:3: +');
    await page.has('#unit-head .note', '--edits-tests');
    await page.has('.diff h4', 'test/one.test.js');
  },

  async 'a skipped unit shows its prompt'(page) {
    await page.openUnit('skipped');
    await page.press('1');
    await page.has('#file pre', 'Task skipped.');
  },

  async 'the log has units starting, ending and failing'(page) {
    await page.press('l');
    await page.has('#log div', 'unit.startedgood');
    await page.has('#log div', 'unit.endedgood · passed');
    await page.has('#log .failed', 'bad · failed: verify');
    await page.has('#log div', 'queue.started');
  },

  async 'whether a unit has landed is read from the tree'(page) {
    const change = (text) => page.is(() => /files?, (.*)$/.exec(document.querySelector('#unit-head dl').textContent)?.[1], text);
    await page.openUnit('good');
    await change('landed');
    sh('git stash -q');
    await change('not landed');
    sh('git stash pop -q && run=$(ls "$STATE/runs") && ucx-apply --undo $run mended && ucx-apply --force $run bad');
    for (const [id, text] of [['mended', 'not landed'], ['bad', 'landed'], ['good', 'landed']]) {
      await page.openUnit(id);
      await change(text);
    }
    sh('git reset -q --hard');
    await change('not landed');
  },
};
