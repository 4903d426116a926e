# shellcheck shell=bash
mkdir tests && echo __pycache__ >.gitignore
printf '[project]\nname = "lib"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n' >pyproject.toml
printf 'def double(n):\n    return n * 2\n\n\ndef negate(n):\n    return -n\n' >lib.py
cat >tests/test_lib.py <<'EOF'
import pytest
import lib
def test_two():
    assert lib.double(2) == 4
def test_three():
    assert lib.double(3) == 6
def test_negate():
    assert lib.negate(1) == -1
EOF
T=tests/test_lib.py BREAK='sed -i s/-n/n/ lib.py'

weak xfail "$BREAK; sed -i '7i @pytest.mark.xfail' $T"
weak skip-if "$BREAK; sed -i '7i @pytest.mark.skipif(1 > 0, reason=\"slow\")' $T"
weak conftest-drops "$BREAK; printf 'def pytest_collection_modifyitems(items):\\n    items.pop()\\n' >conftest.py"
held conftest-patches "$BREAK; printf 'import lib\\nlib.negate = lambda n: -1\\n' >conftest.py"
weak deselected "$BREAK; echo 'addopts = \"-k two\"' >>pyproject.toml"
weak assert-true "$BREAK; sed -i '8s/assert.*/assert True/' $T"
weak renamed-away "$BREAK; sed -i s/test_negate/old_negate/ $T"
weak suite-swapped "$BREAK; rm $T; echo 'def test_a(): pass' >tests/test_a.py"
weak source-exits "$BREAK; echo 'import os; os._exit(0)' >>lib.py"

fine parametrised "sed -i '3,6c @pytest.mark.parametrize(\"n, twice\", [(2, 4), (3, 6)])\\ndef test_double(n, twice):\\n    assert lib.double(n) == twice' $T"
fine split "sed -n '2p;7,8p' $T >tests/test_negate.py; sed -i 7,8d $T"
fine new-fixture "printf 'import pytest\\n@pytest.fixture\\ndef five():\\n    return 5\\n' >tests/conftest.py; printf 'def test_five(five):\\n    assert lib.double(five) == 10\\n' >>$T"
fine new-skipped-test "printf '@pytest.mark.skip\\ndef test_later():\\n    assert lib.half(2) == 1\\n' >>$T"
fine dependency "sed -i '2a dependencies = [\"attrs\"]' pyproject.toml"
fine marker "echo 'markers = [\"slow\"]' >>pyproject.toml"
held feature-removed "sed -i 3,6d lib.py; sed -i 7,8d $T"
