const js = require('./.tools/node_modules/@eslint/js');
const globals = require('./.tools/node_modules/globals');

module.exports = [
  { ignores: ['.tools/', 'build/', 'dist/'] },
  js.configs.recommended,
  { files: ['eslint.config.js', 'tests/**/*.js'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  { files: ['config/route/bridge.js'], languageOptions: { sourceType: 'script' },
    rules: { 'no-unused-vars': ['error', { vars: 'local' }] } },
  { files: ['config/dash/*.js', 'tests/browser.js'], languageOptions: { globals: globals.browser } },
];
