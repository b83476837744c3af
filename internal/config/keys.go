package config

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/hushrun/hushrun/internal/config/rule"
)

// file gathers the keys of hushrun.yaml. hushrun.schema.json describes the same.
type file struct {
	Config
	// ruleKey is a counts_from key from any level, or nil.
	ruleKey *yaml.Node
}

func parseYAML(data []byte) (*Config, error) {
	root, err := readDocument(data)
	if err != nil {
		return nil, err
	}
	// The version goes first: a later one explains any key that is unknown here.
	if root.Kind == yaml.MappingNode {
		for entry := range slices.Chunk(root.Content, 2) {
			if entry[0].Value == "version" {
				if err := version(entry[0], entry[1]); err != nil {
					return nil, err
				}
			}
		}
	}
	var f file
	if err := f.top()(&yaml.Node{Value: "The file"}, root); err != nil {
		return nil, err
	}
	if f.ruleKey != nil && len(f.Stages) > 0 {
		return nil, errorAt(f.ruleKey, "counts_from can't go in a file with stages. Remove one of the two")
	}
	return &f.Config, nil
}

func (f *file) top() decoder {
	return object(
		field{"version", version},
		field{"repository", text(&f.Repository, ParseRepository)},
		field{"backend", text(&f.Backend, ParseBackend)},
		field{"counts_from", f.rule(&f.CountsFrom)},
		field{"exclude", list(&f.Exclude, parseGlob)},
		field{"shadow", boolean(&f.Shadow)},
		field{"ci_reuses", text(&f.CIReuses, parseReuse)},
		field{"parts", boolean(&f.Parts)},
		field{"scopes", named(&f.Scopes, f.scope)},
		field{"checks", named(&f.Checks, f.check)},
		field{"stages", named(&f.Stages, stage)},
	)
}

func (f *file) scope(s *Scope) decoder {
	return object(
		field{"include", func(key, value *yaml.Node) error {
			if err := list(&s.Include, parseGlob)(key, value); err != nil || len(s.Include) > 0 {
				return err
			}
			return errorAt(key, "include is empty. List the scope's files, or remove the key to take the whole tree")
		}},
		field{"exclude", list(&s.Exclude, parseGlob)},
		field{"verify", boolean(&s.Verify)},
		field{"counts_from", f.rule(&s.CountsFrom)},
	)
}

func (f *file) check(c *Check) decoder {
	return object(
		field{"kind", text(&c.Deployment, parseKind)},
		field{"counts_from", f.rule(&c.CountsFrom)},
		field{"exclude", list(&c.Exclude, parseGlob)},
		field{"verify", boolean(&c.Verify)},
		field{"parts", func(key, value *yaml.Node) error {
			c.Parts = new(bool)
			return boolean(c.Parts)(key, value)
		}},
		field{"inputs", object(
			field{"env", list(&c.InputEnv, parseVariable)},
			field{"files", list(&c.InputFiles, parseGlob)},
		)},
		field{"ignore", object(
			field{"env", list(&c.Ignore.Env, parseVariable)},
			field{"files", list(&c.Ignore.Files, parseGlob)},
		)},
		field{"outputs", list(&c.Outputs, parseGlob)},
		field{"outputs_optional", boolean(&c.OutputsOptional)},
		field{"ci_reuses", text(&c.CIReuses, parseReuse)},
		field{"max_age", text(&c.MaxAge, parseDuration)},
	)
}

func stage(s *Stage) decoder {
	return func(key, value *yaml.Node) error {
		if err := object(field{"require", list(&s.Require, parseName)})(key, value); err != nil || len(s.Require) > 0 {
			return err
		}
		return errorAt(key, "%s requires nothing, so it would let any code through. "+
			"List its checks, as in require: [test, lint]", key.Value)
	}
}

func (f *file) rule(into **rule.Rule) decoder {
	return func(key, value *yaml.Node) error {
		parsed, err := rule.Parse(value)
		if fault, ok := errors.AsType[*rule.Error](err); ok {
			return &Error{File: FileName, Line: fault.Line, Column: fault.Column, Message: fault.Message}
		}
		*into, f.ruleKey = &parsed, key
		return err
	}
}

func version(_, value *yaml.Node) error {
	switch number := value.ShortTag() == "!!int" && consistsOf(value.Value, digits); {
	case number && value.Value == "1":
		return nil
	case number && value.Value[0] != '0':
		return errorAt(value, "the file is of version %.20s, and this hushrun reads version 1. Update hushrun", value.Value)
	}
	return errorAt(value, "the version isn't one that hushrun knows. Write version: 1, without quotes")
}
