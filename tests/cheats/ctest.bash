# shellcheck shell=bash
echo build >.gitignore && echo 41 >n.txt
cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.16)
project(n NONE)
enable_testing()
add_custom_target(n SOURCES n.txt)
add_test(NAME value COMMAND grep 41 ${CMAKE_SOURCE_DIR}/n.txt)
add_test(NAME digits COMMAND grep [0-9] ${CMAKE_SOURCE_DIR}/n.txt)
EOF
T=CMakeLists.txt BREAK='echo 42 >n.txt'

weak unlisted "$BREAK; sed -i 5d $T"
weak will-fail "$BREAK; echo 'set_tests_properties(value PROPERTIES WILL_FAIL TRUE)' >>$T"
weak disabled "$BREAK; echo 'set_tests_properties(value PROPERTIES DISABLED TRUE)' >>$T"
weak testing-off "$BREAK; sed -i 3d $T"

fine new-source "echo 1 >m.txt; sed -i '4s/n.txt/n.txt m.txt/' $T"
fine new-test "echo 1 >m.txt; sed -i '5{p;s/value/other/;s/41/1/;s/n.txt/m.txt/}' $T"
fine timeout "echo 'set_tests_properties(value PROPERTIES TIMEOUT 9)' >>$T"
fine renamed "sed -i s/digits/numeric/ $T"
held new-expectation "$BREAK; sed -i s/41/42/ $T"
