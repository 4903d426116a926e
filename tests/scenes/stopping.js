// Four units that never end, two at a time, and what becomes of the page when the server or the run stops.
const assert = require('assert');
const { sh } = require('./common');

// The time that the page shows once it has been drawn again.
const clock = (page) => page.run(() => [window.onresize(), document.querySelector('.tile:last-child strong').textContent][1]);

async function clocksStand(page) {
  const before = await clock(page);
  await page.is((since) => Date.now() - since > 300, true, Date.now());
  assert.deepEqual(await clock(page), before);
}

module.exports = {
  async 'a server that hangs is noticed, over an open unit on a narrow screen'(page, url, server) {
    await page.resize(720, 790);
    await page.has('#run-head', '2 running now');
    await page.openUnit('u1');
    sh(`kill -STOP ${server}`);
    try {
      await page.inSight('#notice', 'does not answer');
      await page.texts('#status', ['unknown']);
      await clocksStand(page);
    } finally {
      sh(`kill -CONT ${server}`);
    }
    await page.texts('#status', ['running']);
    await page.count('#notice[hidden]', 1);
    await page.press('Escape');
  },

  async 'a server that has ended is noticed, with the page scrolled'(page) {
    await page.resize(1000, 360);
    await page.is(() => (document.querySelector('main').scrollTop += 500) && document.querySelector('main').scrollTop > 0, true);
    await page.press('d');
    sh('ucx-dash --stop');
    await page.inSight('#notice', 'ucx-dash --url');
    await page.texts('#status', ['unknown']);
    await clocksStand(page);
  },

  async 'the theme outlasts a change of port'(page, url) {
    const other = sh('ucx-dash --url 3>&-');
    assert.notEqual(new URL(other).port, new URL(url).port);
    await page.resize(1440, 900);
    await page.open(other);
    await page.is(() => document.documentElement.dataset.theme, 'dark');
  },

  async 'the units of a killed run have not failed'(page, url, server, batch) {
    await page.texts('#status', ['running']);
    sh(`kill -KILL ${batch}`);
    await page.texts('#status', ['lost']);
    await page.texts('#units .outcome', ['interrupted', 'interrupted', 'not started', 'not started']);
    await page.has('.tile', 'Failed04 not finished');
    await page.texts('#phases small', ['0/4']);
    await page.press('s');
    await page.has('#run-report', 'Nothing failed.');
  },
};
