package variable

import "strings"

// readAccesses looks at what follows each word that stands for the environment, as in process.env, os.environ and getenv.
func (r *reader) readAccesses(text string) {
	for start, end := range words(text) {
		word := text[start:end]
		if !isEnvironment(word) {
			continue
		}
		rest := afterMethod(text[end:])
		sure := endsWithAny(text[:start], "process.", "meta.", "Bun.", "Deno.") || !strings.EqualFold(word, "env") || word == "ENV"
		argument := strings.TrimLeft(rest, "([ \t\r\n")
		switch {
		case startsWithAny(rest, "(", "[") && startsWithAny(argument, `"`, "'", "`"):
			name := leadingWord(argument[1:])
			if after := argument[1+len(name):]; strings.HasPrefix(after, argument[:1]) && !strings.HasSuffix(name, "_") {
				r.name(name)
			} else {
				r.marks |= indirect
			}
		case word == "ENV" && strings.HasPrefix(rest, "{"): // Perl's
			r.name(leadingWord(strings.TrimLeft(rest, `{"'`)))
		case strings.HasPrefix(rest, ".") && r.kind == javaScript && (sure || isUpper(leadingWord(rest[1:]))):
			r.name(leadingWord(rest[1:]))
		case sure, startsWithAny(rest, "[", "("):
			r.marks |= indirect
			r.readDestructuring(text[:start])
		case r.kind == javaScript && strings.HasSuffix(text[:start], "} = "):
			r.readDestructuring(text[:start])
		}
	}
}

// isEnvironment reports whether a word is one by which some language reads variables.
func isEnvironment(word string) bool {
	switch strings.ToLower(word) {
	case "env", "environ", "getenv", "get_env", "fetch_env", "lookupenv", "expandenv", "expandvars", "getenvironmentvariable",
		"automaticenv", "envconfig", "_env":
		return word != "Env" // a field of Go's commands
	}
	return false
}

// afterMethod skips what stands between such a word and its argument.
func afterMethod(rest string) string {
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "!"), "?")
	for _, method := range []string{".get(", ".fetch(", ".pop(", ".setdefault(", ".has(", ".key?(", "::var(", "::var_os(", ".["} {
		if strings.HasPrefix(rest, method) {
			return rest[len(method)-1:]
		}
	}
	return rest
}

// readDestructuring finds the names in `const { A, B = 1 } = process.env`, given the text before "env".
func (r *reader) readDestructuring(before string) {
	before = before[max(0, len(before)-2000):]
	pattern, assigned := strings.CutSuffix(strings.TrimRight(before, "abcdefghijklmnopqrstuvwxyzB. \t\r\n"), "=") // past "process." or "Bun."
	pattern = strings.TrimSpace(pattern)
	if open := strings.LastIndexByte(pattern, '{'); assigned && open >= 0 && strings.HasSuffix(pattern, "}") {
		for field := range strings.SplitSeq(pattern[open+1:], ",") {
			r.name(leadingWord(strings.TrimSpace(field)))
		}
	}
}

// readKeys finds the names in a schema of variables, as in `DATABASE_URL: z.string()`, and in `settings.DATABASE_URL`.
func (r *reader) readKeys(text string) {
	if r.kind != javaScript {
		return
	}
	for start, end := range words(text) {
		if word := text[start:end]; isUpper(word) && (startsWithAny(text[end:], ":", "?:") || strings.HasSuffix(text[:start], ".")) {
			r.name(word)
		}
	}
}

// readSettingsClass finds the fields that pydantic fills from variables of the same name, in any case.
func (r *reader) readSettingsClass(text string) {
	r.marks |= indirect // for its env_prefix
	for line := range strings.Lines(text) {
		field := strings.TrimLeft(line, " \t")
		if name := leadingWord(field); len(field) < len(line) && strings.HasPrefix(field[len(name):], ": ") {
			r.name(strings.ToUpper(name))
		}
	}
}
