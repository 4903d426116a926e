// Made-up runs, in the form that version 0.1.0 stored: `wide` has 1,000 units, `small` 8, and `nearly` 300 with one failure.
const { sh } = require('./common');

// In the page: the texts whose contrast with what lies behind them is under 4.5 to 1.
function faintTexts() {
  const pen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const luminance = (colours) => {
    colours.forEach((fillStyle) => Object.assign(pen, { fillStyle }).fillRect(0, 0, 1, 1));
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => (element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : []);
  return [...document.body.querySelectorAll('*')].filter((element) => {
    if (!element.checkVisibility() || ![...element.childNodes].some((node) => node instanceof Text && node.data.trim())) return false;
    const ratio = luminance(behind(element)) / luminance([getComputedStyle(element).color]);
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((element) => element.outerHTML);
}

// In the page: how many rows show their ids whole.
function usableRows() {
  return [...document.querySelectorAll('#units code')].filter((id) => {
    const { x, y, width, height } = id.getBoundingClientRect();
    return id.scrollWidth <= id.clientWidth && document.elementFromPoint(x + width / 2, y + height / 2) === id;
  }).length;
}

const focus = () => document.activeElement.id || document.activeElement.closest('[id]').id;
const chosen = (page, id) => page.texts('#unit:not([hidden]) .sub code', id ? [id] : []);

module.exports = {
  async 'a run of 1,000 units can be explored from the keyboard alone'(page, url, wide) {
    const failed = Number(sh(`ucx-job status ${wide} | jq .failed`));
    await page.has('#run-head', '/ 1000');
    await page.is(() => document.querySelectorAll('#units .row').length < 60, true);
    await page.press('End');
    await chosen(page, 'review');
    await page.press('Escape', 'Home', 'j', '3');
    await page.has('.diff h4', 'src/parser.js');
    await page.press('+', '+', '.', '0', 'f');
    await page.has('#unit-head', 'failed: verify');
    await page.press('g');
    await page.count('#graph .square', 1000);
    await page.count('#graph .square.failed', failed);
    await page.texts('#graph h3', ['Survey', 'Port', 'Test', 'Review']);
    await page.press('l', 'Escape', '/', ...'failed');
    await page.is(() => document.querySelector('#units .row').ariaSetSize, String(failed));
    await page.press('Enter');
    await page.has('#log', 'unit.escalated');
  },

  async 'a reload brings back the same view'(page) {
    await page.press('1');
    await page.reload();
    await page.texts('#run [aria-selected="true"][role="tab"], #files [aria-selected="true"]', ['Log', 'Prompt']);
    await page.is(() => document.getElementById('filter').value, 'failed');
  },

  async 'another run is not filtered'(page, url, wide, small) {
    await page.click('#runs a', small);
    await page.count('#units .row', 8);
    await page.is(() => document.getElementById('filter').value, '');
  },

  async 'runs have names that tell them apart'(page) {
    await page.is(() => new Set([...document.querySelectorAll('#runs strong')].map((name) => name.textContent)).size, 4);
    await page.has('#runs strong', 'pipeline async-port.json');
  },

  async 'the graph draws each dependency, and a click on it or on the timeline opens the unit'(page) {
    await page.click('#views button', 'Graph');
    await page.click('.node', 'Review');
    await page.has('#unit-head', 'test-parser, test-router, test-cache');
    await page.is(() => [...document.querySelectorAll('#graph path')].map((path) => path.getAttribute('d').split('M').length - 1), [9, 3]);
    await page.click('#views button', 'Timeline');
    await page.click('#timeline', '', [30, 66]);
    await chosen(page, 'survey');
  },

  async 'a link to a unit has its row in sight, or says that there is none'(page, url, wide) {
    await page.open(`${url}/nosuch`);
    await page.inSight('#missing', 'no unit "nosuch"');
    await page.go(`${wide}/test-cache30`);
    await page.inSight('#units [aria-selected="true"]', 'test-cache30');
    await page.count('#missing[hidden]', 1);
  },

  async 'in an open unit the keys scroll its text, and the focus stays until it returns to its row'(page, url, wide) {
    await page.resize(720, 790);
    await page.go(`${wide}/port-router?file=prompt`);
    await page.has('#file pre', 'line 900');
    const scrolled = (least) => page.is((top) => document.getElementById('file').scrollTop >= top, true, least);
    for (const [key, least] of [['ArrowDown', 1], ['PageDown', 300], ['End', 10000]]) await page.press(key).then(() => scrolled(least));
    await chosen(page, 'port-router');
    for (const stop of ['unit-head', 'files', 'files', 'files', 'files', 'files', 'file']) await page.press('Tab').then(() => page.is(focus, stop));
    await page.press('Escape');
    await page.is(focus, 'units');
    await page.is(() => document.activeElement.getAttribute('aria-activedescendant'), 'unit-port-router');
    await page.inSight('#unit-port-router');
  },

  async 'on a narrow screen Back closes the unit'(page) {
    await page.resize(700, 790);
    await page.openUnit('port-router');
    await page.press('j');
    await page.run(() => history.back());
    await chosen(page);
    await page.inSight('#run-head');
  },

  async 'a small screen has a usable table, and the keys and the theme'(page) {
    for (const size of [[720, 790], [1366, 680]]) {
      await page.resize(...size);
      await page.is(`(${usableRows})() >= 6`, true);
      await page.inSight('#theme');
      await page.click('#show-keys');
      await page.inSight('#keys dd', 'next failed unit');
      await page.press('Escape');
    }
    await page.resize(1440, 900);
  },

  async 'all text has a contrast of 4.5 to 1, in both themes'(page) {
    await page.press('f', '3');
    await page.has('#unit-head', 'Escalation');
    await page.has('.diff h4', 'src/');
    for (const theme of ['dark', 'light']) {
      await page.click('#theme');
      await page.is(() => document.documentElement.dataset.theme, theme);
      await page.is(faintTexts, []);
    }
  },

  async 'one failure in 300 is not 0%, and the rest not 100%'(page, url, wide, small, nearly) {
    await page.go(`${nearly}?view=run-report`);
    await page.has('#run-head .tile', 'Failed11% of the units');
    await page.has('#run-report .tile', 'Passed99%');
  },

  async 'the report has the routing, and says that it can show money'(page) {
    await page.press('r');
    await page.has('#all-report .chart', 'Subagents that Claude asked forkept125%rerouted375%');
    await page.has('#all-report .note', 'ucx-config set prices');
  },
};
