package part

import "path"

// Cause is why a part runs. The zero Cause is that of a part which is new, or has no pass that counts.
type Cause struct {
	// Failed says that the part has failed, and hasn't passed since.
	Failed bool
	// Changed is an input that has changed since the part last passed.
	Changed *Input
	// Escape says why the part rests on the whole tree, if it does.
	Escape string
}

// Through returns the file or folder by which a change reaches the part, or "".
func (c Cause) Through() string {
	if c.Changed == nil || !c.Changed.Kind.isPath() {
		return ""
	}
	return c.Changed.Path
}

// String returns the cause as a clause.
func (c Cause) String() string {
	if c.Failed {
		return "it has failed, and hasn't passed since"
	}
	if c.Changed == nil {
		return "it is new, or has no pass that counts here"
	}
	input := *c.Changed
	switch input.Kind {
	case Content, Fact:
		return input.Path + " has changed"
	case Exists:
		return input.Path + " was added or removed"
	case Listing:
		return "a file in " + input.Path + " was added or removed"
	case Names:
		return "a file that matches " + path.Join(input.Path, input.Pattern) + " was added or removed"
	case Files:
		return "a file that matches " + path.Join(input.Path, input.Pattern) + " has changed"
	case Namesakes:
		return "a file that an import of " + input.Path + " could find was added or removed"
	case Links:
		return "a link or a submodule has changed"
	}
	if c.Escape == "" {
		return "it rests on every file"
	}
	return "it rests on every file, since " + c.Escape
}
