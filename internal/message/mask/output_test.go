package mask

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func TestOutput(t *testing.T) {
	args := []string{"deploy", "--password", "opensesame", "--api-key=abcdef123", "--path", "src/cart"}
	environ := []string{"DB_PASSWORD=hunter2hunter2", "SIGNING_KEY=first line\nsecond line", "HOME=/home/someone", "PATH=/usr/bin", "NPM_TOKEN=true"}
	token := "ghp_" + strings.Repeat("a", 36)
	const same = ""
	for text, want := range map[string]string{
		"as hunter2hunter2, opensesame, abcdef123.":                             "as ***, ***, ***.",
		"  first line\r\n  second line":                                         "  ***\r\n  ***",
		"use " + token + " \x1b[31m" + token + "\x1b[0m":                        "use *** \x1b[31m***\x1b[0m",
		"postgres://app:p@ss@db/shop":                                           "postgres://app:***@db/shop",
		"> Authorization: Bearer abc.def\n":                                     "> Authorization: Bearer ***\n",
		"export AWS_SECRET_ACCESS_KEY='abcdefgh' x?token=1234567&y":             "export AWS_SECRET_ACCESS_KEY='***' x?token=***&y",
		"::add-mask::made at run time\nit is made at run time":                  "::add-mask::***\nit is ***",
		"-----BEGIN EC PRIVATE KEY-----\nMHc\n-----END EC PRIVATE KEY-----\nok": "-----BEGIN EC PRIVATE KEY-----***-----END EC PRIVATE KEY-----\nok",

		"Unexpected token: } in /home/someone/src/cart, /usr/bin: true": same,
		"http://localhost:3000/@vite/client failed\nby a@b":             same,
		"--- PASS: TestThroughTheLongestName (0.00s) passed=123456":     same,
	} {
		if want == same {
			want = text
		}
		if got := string(Output([]byte(text), args, environ)); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

// announcing returns output that announces and then prints n secrets.
func announcing(n int) (text []byte) {
	for i := range n {
		text = fmt.Appendf(text, "::add-mask::value-%d-x\nusing value-%d-x now\n", i, i)
	}
	return text
}

func TestEveryAnnouncedValueIsHidden(t *testing.T) {
	const n = 50_000
	if got := Output(announcing(n), nil, nil); !bytes.Equal(got, bytes.Repeat([]byte("::add-mask::***\nusing *** now\n"), n)) {
		t.Errorf("the output starts with %.200q", got)
	}
}

func BenchmarkOutput(b *testing.B) {
	for name, text := range map[string][]byte{
		"plain":           bytes.Repeat([]byte("ok  \texample.com/shop/cart\t0.012s coverage=81.2%\n"), 80_000),
		"announced/8000":  announcing(8000),
		"announced/80000": announcing(80_000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Output(text, nil, []string{"NPM_TOKEN=not-in-the-text"})
			}
		})
	}
}
