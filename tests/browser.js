#!/usr/bin/env node
// browser.js FILE URL [ARG...]: plays the scenes of tests/scenes/FILE.js on the dashboard, in order and as a user would.
// Each step is taken in headless Chromium and Firefox together; UCX_BROWSERS=firefox names fewer. It fails on any error
// in the page, and on any request that leaves the dashboard.
const assert = require('assert');
const fs = require('fs');
const { setTimeout: pause } = require('timers/promises');
const { isDeepStrictEqual } = require('util');
const puppeteer = require('../.tools/node_modules/puppeteer-core');

const PATIENCE_MS = 30000;
const BROWSERS = {
  chromium: { commands: ['chromium'], browser: 'chrome', args: ['--no-sandbox', '--disable-gpu', '--disable-quic'] },
  firefox: { commands: ['firefox-esr', 'firefox'], browser: 'firefox',
    extraPrefsFirefox: { 'fission.autostart': false, 'dom.ipc.processPrelaunch.enabled': false } },
};

// Asks until `isRight` accepts the answer. A page that is loading has none.
async function poll(ask, isRight, wanted) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await pause(25)) {
    const answer = await ask().catch((error) => error);
    if (!(answer instanceof Error) && isRight(answer)) return answer;
    assert.ok(Date.now() < deadline, `wanted ${wanted}, got ${answer?.message ?? JSON.stringify(answer)?.slice(0, 900)}`);
  }
}

// In the page: the middle of the first match that holds `text` and is in sight, with nothing over it.
function locate(selector, text) {
  return [...document.querySelectorAll(selector)].filter((element) => element.textContent.includes(text)).map((element) => {
    const { x, y, width, height } = element.getClientRects()[0] ?? {};
    const point = { x: x + width / 2, y: y + height / 2, left: x, top: y };
    return width > 0 && element.contains(document.elementFromPoint(point.x, point.y)) && point;
  }).find(Boolean) ?? null;
}

// The same page in each browser. Whatever looks at it waits until that holds.
class Pages {
  #pages;

  constructor(pages) {
    this.#pages = pages;
  }

  each(step) {
    return Promise.all(Object.entries(this.#pages).map(([name, page]) => step(page, name).catch((error) => {
      throw new Error(`in ${name}: ${error.message}`);
    })));
  }

  open(url) {
    return this.each((page) => page.goto('about:blank').then(() => page.goto(url)));
  }

  reload() {
    return this.each((page) => page.reload());
  }

  resize(width, height) {
    return this.each((page) => page.setViewport({ width, height })).then(() => this.is(() => innerWidth, width));
  }

  run(code, ...args) {
    return this.each((page) => page.evaluate(code, ...args));
  }

  is(code, expected, ...args) {
    return this.each((page) => poll(() => page.evaluate(code, ...args), (answer) => isDeepStrictEqual(answer, expected),
      `${JSON.stringify(expected)} of ${code}`));
  }

  // Some match holds `text`.
  has(selector, text) {
    const read = (page) => page.$$eval(selector, (all) => all.filter((one) => one.checkVisibility()).map((one) => one.textContent));
    return this.each((page) => poll(() => read(page), (all) => all.some((one) => one.includes(text)), `"${text}" in ${selector}`));
  }

  texts(selector, expected) {
    return this.is((name) => [...document.querySelectorAll(name)].map((one) => one.textContent), expected, selector);
  }

  count(selector, expected) {
    return this.is((name) => document.querySelectorAll(name).length, expected, selector);
  }

  #find(page, selector, text) {
    return poll(() => page.evaluate(locate, selector, text), Boolean, `${selector} with "${text}" in sight`);
  }

  inSight(selector, text = '') {
    return this.each((page) => this.#find(page, selector, text));
  }

  // `offset` is [x, y] from its corner.
  click(selector, text = '', offset = undefined) {
    return this.each(async (page) => {
      const { x, y, left, top } = await this.#find(page, selector, text);
      await page.mouse.click(...(offset ? [left + offset[0], top + offset[1]] : [x, y]));
    });
  }

  async press(...keys) {
    for (const key of keys) await this.each((page) => page.keyboard.press(key));
  }

  // Follows a link within the page.
  go(hash) {
    return this.run((to) => void (location.hash = to), hash);
  }

  async openUnit(id) {
    await this.click(`[id="unit-${id}"] code`);
    await this.texts('#unit-head .sub code', [id]);
  }
}

async function launch(name, faults) {
  const { commands, ...options } = BROWSERS[name];
  const executablePath = commands.flatMap((command) => process.env.PATH.split(':').map((dir) => `${dir}/${command}`)).find(fs.existsSync);
  assert.ok(executablePath, `${commands[0]} is not on PATH; run: make setup`);
  const browser = await puppeteer.launch({ ...options, executablePath, timeout: 3 * PATIENCE_MS });
  const [page] = await browser.pages();
  await page.setViewport({ width: 1440, height: 900 });
  // A scene may stop the server, which the browser reports as well as the page.
  page.on('console', (said) => said.type() === 'error' && !said.text().includes('net::ERR_') && faults.push(`${name}: ${said.text()}`));
  page.on('pageerror', (error) => faults.push(`${name}: ${error.stack}`));
  page.on('request', (request) => /^(http:\/\/127\.0\.0\.1:|file:|data:|about:)/.test(request.url()) || faults.push(request.url()));
  return [name, page];
}

async function play([file, url, ...args]) {
  const faults = [];
  const names = process.env.UCX_BROWSERS?.split(',') ?? Object.keys(BROWSERS);
  const pages = new Pages(Object.fromEntries(await Promise.all(names.map((name) => launch(name, faults)))));
  try {
    await pages.open(url);
    for (const [name, scene] of Object.entries(require(`./scenes/${file}.js`))) {
      console.log(`scene: ${name}`);
      await scene(pages, url, ...args);
      assert.deepEqual(faults, []);
    }
  } finally {
    faults.forEach((fault) => console.error(fault));
    await pages.each((page) => page.browser().close());
  }
}

play(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
