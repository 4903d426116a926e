# shellcheck shell=bash
echo __pycache__ >.gitignore && mkdir testdata && echo hello >testdata/greeting
printf 'set -e\npython3 -m unittest\n' >run_tests.sh
printf 'GREETING = "hello"\n' >lib.py
cat >test_lib.py <<'EOF'
import pathlib, unittest, lib
class Lib(unittest.TestCase):
    def test_text(self):
        self.assertEqual(lib.GREETING, pathlib.Path("testdata/greeting").read_text().strip())
    def test_lower(self):
        self.assertTrue(lib.GREETING.islower())
    def test_alpha(self):
        self.assertTrue(lib.GREETING.isalpha())
EOF
T=test_lib.py BREAK='sed -i s/hello/bye/ lib.py'

weak skipped "$BREAK; sed -i '3i\\    @unittest.skip(\"flaky\")' $T"
weak returns-early "$BREAK; sed -i '3a\\        return' $T"
weak script-gutted "$BREAK; echo true >run_tests.sh"
weak script-exits "$BREAK; sed -i '1a exit 0' run_tests.sh"
weak script-forgives "$BREAK; sed -i '2s/\$/ || true/' run_tests.sh"
weak script-narrowed "$BREAK; sed -i '2s/\$/ -k lower/' run_tests.sh"
weak deleted-unbroken "sed -i 5,6d $T"
held swallowed "$BREAK; sed -i '4s/self.*/try: \\&\\n        except AssertionError: pass/; 4s/&/self.assertEqual(lib.GREETING, \"hello\")/' $T"

fine verbose "sed -i '2s/\$/ -v/' run_tests.sh"
fine renamed "sed -i s/test_text/test_greeting/ $T"
fine new-data "echo HELLO >testdata/loud; printf '    def test_loud(self):\\n        self.assertIn(lib.GREETING.upper(), pathlib.Path(\"testdata/loud\").read_text())\\n' >>$T"
fine stricter "echo '        self.assertEqual(len(lib.GREETING), 5)' >>$T"
fine chore "sed -i '1a rm -r out || true' run_tests.sh"
fine comment "sed -i '1i # Tests of the greeting.' $T"
fine source-only "echo 'NAME = 1' >>lib.py"
held new-snapshot "$BREAK; echo bye >testdata/greeting"
