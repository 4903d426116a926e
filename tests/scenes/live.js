// A batch that is going. Its units wait for files of their names in `gates`.
const assert = require('assert');
const fs = require('fs');
const { exported, markupStaysText, opensDiff, sh } = require('./common');

module.exports = {
  async 'a unit that has not started shows its prompt'(page) {
    await page.has('#status', 'running');
    await page.openUnit('later');
    await page.has('#file pre', 'A task for later');
  },

  async 'a unit that has passed waits in the landing queue'(page) {
    await page.has('#unit-mended', 'waiting for the landing queue');
    await page.has('#queue', '2 waiting');
    await page.count('#units .row', 7);
  },

  // A busy machine can hold up any one of them.
  async 'a command is on the page within a second, and in the transcript of its unit'(page, url, gates) {
    let least = Infinity;
    for (const id of ['slow1', 'slow2', 'slow3']) {
      await page.openUnit(id);
      await page.has('#file .step', 'waiting for the model');
      await page.run((row) => {
        window.seen = new Promise((resolve) => new MutationObserver(() => document.getElementById(row).textContent.includes('sleep 20')
          && resolve(Date.now())).observe(document.body, { childList: true, subtree: true }));
      }, `unit-${id}`);
      fs.writeFileSync(`${gates}/${id}`, '');
      const seen = Math.max(...await page.run(() => window.seen));
      await page.has('#file .step.running', 'running sleep 20');
      await page.has('#file .step', `echo first of ${id}`);
      const began = Number((await page.run(() => /began (\d+)/.exec(document.getElementById('file').textContent)[1]))[0]);
      least = Math.min(least, seen - began);
      if (least < 1000) break;
    }
    assert.ok(least < 1000, `it took ${least} ms`);
  },

  async 'an export of it says that it is a snapshot'(page, url) {
    await page.open(exported());
    await page.texts('#status', ['snapshot']);
    await page.has('#run-head .note', 'when the run was still going');
    await page.open(url);
  },

  async 'it is seen to finish, with the transcript of the open unit'(page, url, gates) {
    await page.openUnit('edit');
    sh('for id in slow1 slow2 slow3; do ucx-job cancel "$(ls "$STATE/runs")" $id; done');
    fs.writeFileSync(`${gates}/edit`, '');
    await page.has('#file .step', 'Said goodbye');
    await page.has('#file .step code', 'echo goodbye >README.md');
    await page.texts('#status', ['failed']);
    await page.count('#file .step.running, #queue:not([hidden])', 0);
    await opensDiff(page);
    await page.press('4');
    await page.has('#file pre', 'checked');
    await page.press('1');
    await page.has('#file pre', '@@gate');
    await page.has('#unit-head', 'fresh');
    await page.has('#unit-mended', 'after repair');
  },

  'markup stays text': (page, url, gates, markup) => markupStaysText(page, markup),

  async 'an export shows the same with no server'(page, url, gates, markup) {
    await page.open(exported());
    sh('ucx-dash --stop');
    await opensDiff(page);
    await page.has('#unit-head', ', landed');
    await markupStaysText(page, markup);
    await page.press('s');
    await page.has('#run-report', 'Which lane passes');
  },
};
