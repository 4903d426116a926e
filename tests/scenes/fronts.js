// A run of ucx-workflow, whose last agent was never started, and a later one of ucx-review.
module.exports = {
  async 'a review shows its phases and what each unit answered'(page) {
    await page.has('#run-head .command', 'ucx-review');
    await page.has('#runs strong', 'review');
    await page.press('j');
    await page.has('#file pre', '{');
    await page.has('#phases', '1/1');
  },

  async 'a workflow shows its phases, its log, and the prompt of an agent that never started'(page) {
    await page.press(']');
    await page.has('#runs [aria-current] strong', 'workflow w.js');
    await page.texts('#phases strong', ['Ask', 'Tell']);
    await page.press('l');
    await page.has('#log div', 'halfway');
    await page.press('End');
    await page.has('#unit-head .pill', 'skipped');
    await page.has('#file pre', 'One too many');
  },
};
