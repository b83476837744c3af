package catalog

// Call is one hushrun run, as it will really be invoked.
type Call struct {
	Name string
	Args []string
	// Dir is relative to the repository's root, with slashes; "." is the root.
	Dir, Scope string
	Force      bool
	// Unknown says that a variable, glob or expression decides part of the
	// call, so the files don't give its key. Such a part reads as "…".
	Unknown bool
}

// Needs is what hushrun.yaml says of a check.
type Needs struct {
	// OwnRule says that the check has its own counts_from.
	OwnRule bool
	// KeyedEnv names the variables that join the check's key when they are set.
	KeyedEnv []string
}

// Variable is a variable that the repository's files set for a call.
type Variable struct {
	Name, Value string
	// Known is false when only the running job can tell the value.
	Known bool
}

// JobCall is a call that the running job will make.
type JobCall struct {
	Call
	// Env is what the job's files set for this call. An earlier step's process
	// may lack some of it, and it matters where a variable is in the key.
	Env []Variable
}
