package project

import "github.com/hushrun/hushrun/internal/condition/outside"

// Beyond returns a subject of the working tree, to be searched for what its key doesn't cover.
func (p *Project) Beyond(s *Subject, env []string) outside.Check {
	args := s.Args
	if len(args) == 0 { // it was recalled without its words, and could start anything
		args = []string{"sh"}
	}
	return outside.Check{
		Root: p.Repo.Root, Dir: s.Dir, Args: args, Env: env, Tree: p.Files, Files: s.Files,
		Inputs: s.Settings.InputFiles, Outputs: s.Settings.Outputs, Cache: p.Cache,
	}
}
