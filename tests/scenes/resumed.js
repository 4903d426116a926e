// A run that was killed with a unit in the landing queue, and is resumed in a tree that has moved.
const { sh } = require('./common');

module.exports = {
  async 'a unit that had passed is in the landing queue again, with its tokens'(page) {
    await page.has('#unit-passed .outcome', 'landing');
    await page.has('#queue', '1 waiting');
    await page.openUnit('passed');
    await page.has('#unit-head', '1.6k fresh');
  },

  async 'it is found in the tree that has moved'(page, url, scratch) {
    sh(`touch ${scratch}/slow`);
    await page.has('#unit-head', '1 file, landed');
  },

  async 'a failure of the hidden check is marked in its own output, which has no terminal codes'(page) {
    await page.has('#unit-hidden', 'failed');
    await page.openUnit('hidden');
    await page.texts('#file pre', ['seen\n', 'red 1%\n2%\nError: unseen\nlastline\n']);
    await page.texts('#file mark', ['Error: unseen\n']);
  },
};
