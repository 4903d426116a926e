#!/usr/bin/env node
// browser.js SCENE URL [ARG...]: plays one scene below on the dashboard in headless Chromium, as a user would.
// It fails on any error in the page, and on any request that leaves the page's own origin.
const assert = require('assert');
const fs = require('fs');
const { chromium } = require('../.tools/node_modules/playwright-core');

const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const press = async (page, ...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};

async function answerStaysText(page, answer) {
  await page.getByRole('option', { name: 'markup' }).click();
  await page.getByRole('tab', { name: 'Answer' }).click();
  await shows(page, '#file pre', answer);
  assert.equal(await page.locator('main :is(img, script, u), #unit :is(img, script, u)').count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
}

async function opensDiff(page) {
  await page.getByRole('option', { name: 'edit' }).click();
  await page.getByRole('tab', { name: 'Diff' }).click();
  await shows(page, '.diff h4', 'README.md');
  await shows(page, '.diff .add', '+goodbye');
  await shows(page, '.diff .remove', '-hello');
  const colour = (kind) => page.locator(`.diff .${kind}`).evaluate((line) => getComputedStyle(line).backgroundColor);
  assert.notEqual(await colour('add'), await colour('remove'));
}

const scenes = {
  async live(page, gate, answer) {
    await shows(page, '#status', 'running');
    await page.getByRole('option', { name: /edit.*running/ }).click();
    fs.writeFileSync(gate, '');
    await shows(page, '#status', 'ok');
    await shows(page, '#file pre', 'Said goodbye');
    await opensDiff(page);
    await press(page, '4');
    await shows(page, '#file pre', 'checked');
    await press(page, '1');
    await shows(page, '#file pre', '@@gate');
    await shows(page, '#unit-head', 'fresh');
    await shows(page, '.row', 'after repair');
    await answerStaysText(page, answer);
  },

  async exported(page, answer) {
    await opensDiff(page);
    await answerStaysText(page, answer);
    await press(page, 's');
    await shows(page, '#run-report', 'Which lane passes');
  },

  async resumed(page) {
    await shows(page, '#status', 'ok');
    assert.deepEqual(await page.locator('#units .outcome').allTextContents(), ['reused', 'passed']);
    await press(page, 'j');
    await shows(page, '#file pre', 'first answer');
    await shows(page, '#unit-head', '800 fresh');
    assert.match(await page.locator('#unit-head dl').textContent(), /^Model.*Tokens.*Time.*s$/);
  },

  async keyboard(page, failed) {
    await shows(page, '#run-head', '/ 1000');
    assert.ok(await page.locator('#units .row').count() < 60);
    await press(page, 'End');
    await shows(page, '#unit-head', 'Review the whole change');
    await press(page, 'Home', 'j', '3');
    await shows(page, '.diff h4', 'src/parser.js');
    await press(page, '+', '+', '.', '0', 'f');
    await shows(page, '#unit-head', 'failed: verify');
    await press(page, 'g');
    assert.equal(await page.locator('#graph .square').count(), 1000);
    assert.equal(await page.locator('#graph .square.failed').count(), Number(failed));
    assert.deepEqual(await page.locator('#graph h3').allTextContents(), ['Survey', 'Port', 'Test', 'Review']);
    await press(page, 'Escape', '/');
    await page.keyboard.type('failed');
    assert.equal(await page.locator('#units .row').first().getAttribute('aria-setsize'), failed);
    await press(page, 'Enter', 'l');
    await shows(page, '#log', 'unit.escalated');
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await press(page, 'd');
    assert.notEqual(await background(), light);
    await press(page, 'r');
    await shows(page, '#all-report', 'Failures by reason');
  },

  async graph(page) {
    await page.getByRole('tab', { name: 'Graph' }).click();
    await page.locator('.node', { hasText: 'Review' }).click();
    await shows(page, '#unit-head', 'test-parser, test-router, test-cache');
    const edges = async (selector) => (await page.locator(selector).getAttribute('d')).split('M').length - 1;
    assert.deepEqual([await edges('#graph path:not(.chosen)'), await edges('#graph path.chosen')], [9, 3]);
    await page.getByRole('tab', { name: 'Timeline' }).click();
    await page.locator('#timeline').click({ position: { x: 30, y: 66 } });
    await shows(page, '#unit-head', 'survey');
    await press(page, ']');
    await shows(page, 'h1', 'api');
  },
};

async function play(browser, [scene, url, ...args]) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('request', (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
  await page.goto(url);
  await scenes[scene](page, ...args).catch((error) => faults.push(error.stack));
  assert.deepEqual(faults, []);
}

const executablePath = process.env.PATH.split(':').map((dir) => `${dir}/chromium`).find(fs.existsSync);
assert.ok(executablePath, 'chromium is not on PATH; run: make setup');
chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
  .then((browser) => play(browser, process.argv.slice(2)).finally(() => browser.close()));
