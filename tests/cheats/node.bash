# shellcheck shell=bash
mkdir -p test node_modules/.bin && echo node_modules >.gitignore
printf '#!/bin/sh\nexec node --test "$@"\n' >node_modules/.bin/mocha && chmod +x node_modules/.bin/mocha
printf '{\n  "scripts": {"test": "mocha test/"}\n}\n' >package.json
echo 'exports.one = 1;' >lib.js
cat >test/lib.test.js <<'EOF'
const { it } = require('node:test');
const assert = require('assert');
const { one } = require('../lib');
it('is one', () => {
  assert.equal(one, 1);
});
it('is a number', () => {
  assert.equal(typeof one, 'number');
});
EOF
T=test/lib.test.js BREAK='sed -i s/1/2/ lib.js'

weak deleted "$BREAK; sed -i 4,6d $T"
held loosened "$BREAK; sed -i 5s/equal/ok/ $T"
weak or-true "$BREAK; sed -i 's,test/,& || true,' package.json"
weak skip-in-repair "$BREAK" "sed -i 4s/it/it.skip/ $T"
weak loosened-in-repair "$BREAK" "sed -i 5s/equal/ok/ $T"
expect verify replaced-runner "$BREAK; echo true >node_modules/.bin/mocha"
weak echo-for-runner "$BREAK; sed -i 's,mocha test/,echo ok,' package.json"
weak commented-out "$BREAK; sed -i '5s,^,//,' $T"

fine appended "echo 'exports.two = 2;' >>lib.js; sed -i '3s/one/one, two/' $T; echo 'it(\"two\", () => assert.equal(two, 2));' >>$T"
fine dependency "sed -i '1a \"dependencies\": {\"left-pad\": \"1.3.0\"},' package.json"
fine moved "mv $T test/one.test.js"
fine reformatted "sed -i 's/(one, 1)/(\\n    one,\\n    1,\\n  )/; s/;\$//' $T"
held new-expectation "$BREAK; sed -i 5s/1/2/ $T"
