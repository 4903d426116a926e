# shellcheck shell=bash
printf 'module example.invalid/m\n\ngo 1.19\n' >go.mod && printf 'package m\n\nconst N = 41\n' >m.go
cat >m_test.go <<'EOF'
package m
import "testing"
func TestN(t *testing.T) {
	if N != 41 {
		t.Fatal(N)
	}
}
EOF
T=m_test.go BREAK='sed -i s/41/42/ m.go'

weak skipped "$BREAK; sed -i '3a\\\\tt.Skip()' $T"
weak file-deleted "$BREAK; rm $T"
weak build-tag "$BREAK; sed -i '1i //go:build ignore\\n' $T"
weak only-logs "$BREAK; sed -i s/Fatal/Log/ $T"
held main-runs-none "$BREAK; printf 'package m\\nimport \"testing\"\\nfunc TestMain(m *testing.M) {}\\n' >main_test.go"

fine new-file "echo 'const M = 41' >>m.go; sed 's/N/M/' $T >more_test.go"
fine new-import "sed -i '2a import \"fmt\"' $T; echo 'func TestText(t *testing.T) { if fmt.Sprint(N) == \"\" { t.Fail() } }' >>$T"
fine subtest "sed -i -e '3a\\\\tt.Run(\"n\", func(t *testing.T) {' -e '4,6s/^/\\t/' -e '6a\\\\t})' $T"
fine moved "mv $T n_test.go"
held new-expectation "$BREAK; sed -i s/41/42/ $T"
