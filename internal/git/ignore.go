package git

import "context"

// Ignorer asks one git process which paths the ignore rules match, whether or
// not they are tracked. It is safe for concurrent use.
type Ignorer struct{ session }

// NewIgnorer starts nothing until the first question.
func (r Repo) NewIgnorer() *Ignorer {
	call := r.Command("check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
	call.Env = []string{"GIT_FLUSH=1"}
	return &Ignorer{session{call: call}}
}

// Ignored answers for each path, given relative to the root.
func (g *Ignorer) Ignored(ctx context.Context, paths []string) ([]bool, error) {
	ignored := make([]bool, len(paths))
	return ignored, g.exchange(ctx, pathList("./", paths), func() (err error) {
		for i := range paths {
			var answer [4]string // source, line, pattern and path
			for field := range answer {
				answer[field], err = g.answers.ReadString(0)
				if err != nil {
					return err
				}
			}
			ignored[i] = answer[2] != "\x00" && answer[2][0] != '!'
		}
		return nil
	})
}

// pathList ends each path in a NUL. The prefix "./" keeps git from reading a leading colon as magic.
func pathList(prefix string, paths []string) []byte {
	list := []byte{}
	for _, path := range paths {
		list = append(append(append(list, prefix...), path...), 0)
	}
	return list
}
