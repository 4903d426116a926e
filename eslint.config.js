const js = require('./.tools/node_modules/@eslint/js');
const globals = require('./.tools/node_modules/globals');

module.exports = [
  { ignores: ['.tools/', 'build/', 'dist/'] },
  js.configs.recommended,
  { files: ['eslint.config.js', 'tests/**/*.js'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  { files: ['lib/hook/bridge.js'], languageOptions: { sourceType: 'script' },
    rules: { 'no-unused-vars': ['error', { vars: 'local' }] } },
  { files: ['lib/dash/web/*.js', 'tests/browser.js', 'tests/scenes/*.js'], languageOptions: { globals: globals.browser } },
  { files: ['lib/workflow/js/*.js'], languageOptions: { sourceType: 'commonjs', globals: { native: 'readonly' } } },
  // A workflow is a module that may also return.
  { files: ['skill/workflows/*.js', 'tests/workflows/*.js'], languageOptions: {
    sourceType: 'module',
    parser: { parse: (text, options) => require('./.tools/node_modules/espree').parse(text, { ...options, ecmaFeatures: { globalReturn: true } }) },
    globals: Object.fromEntries(['args', 'agent', 'parallel', 'pipeline', 'phase', 'log', 'budget', 'workflow', 'announcePlan',
      'workspaceContext', 'loopUntilDry', 'adversarialVerify'].map((name) => [name, 'readonly'])) } },
];
