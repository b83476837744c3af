package setup

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// appleBuildSigns are the ways to what swift test and xcodebuild test leave behind, or to move
// it: their folders, the options that name or reuse those, and the tools that know where they are.
var appleBuildSigns = []string{
	".build", "deriveddata", "derived_data", "derived-data", "symroot", "objroot", "_build_dir", "built_products", "showbuildsettings",
	"-bin-path", "--build-path", "--scratch-path", "skip-build", "skip_build", "without-building", "without_building", "xcresult",
	"resultbundle", "xcactivitylog", "xclogparser", "profdata", "llvm-cov", "xccov", "xcov", "slather", "codecov", "sonar", "danger", "simctl",
}

// sparesAppleBuild reports whether a later command can do without what a call of Swift or Xcode
// builds. It has to be one that builds for itself, or the repository's own, whose text can be searched.
func (p *planner) sparesAppleBuild(c *call, later command) bool {
	if later.Line == nil || slices.ContainsFunc(c.commands(), func(cmd command) bool {
		return cmd.role == walk.Compiles && (!cmd.runs("swift", "xcodebuild") || reachesAppleBuild(cmd))
	}) {
		return false
	}
	file := path.Join(later.Dir, later.file())
	isOwnFile := later.file() != "" && npm.Exists(p.fsys, file) && !p.ignored(file)
	searchable := isOwnFile || later.runs("swift", "xcodebuild", "pod", "carthage", "fastlane")
	return searchable && !reachesAppleBuild(later) && !p.usesAppleBuild()
}

func reachesAppleBuild(cmd command) bool {
	text := strings.Join(cmd.words, " ")
	if !expr.Known(text) {
		return true
	}
	for _, v := range cmd.Env() {
		text += " " + v.Name + "=" + v.Value
	}
	return mentions(text, appleBuildSigns...)
}

// searchAppleBuild looks through every file but prose, the workflows, whose words are judged
// one by one, and the lists of what to ignore. Where git can't say, the answer is yes.
func (p *planner) searchAppleBuild() bool {
	args := []string{"grep", "--untracked", "-qiF"}
	for _, sign := range appleBuildSigns {
		args = append(args, "-e", sign)
	}
	args = append(args, "--", ":!*.md", ":!*ignore", ":!.github/workflows")
	args = append(args, ":!*.pbxproj", ":!*.xcscheme", ":!*.swiftlint.yml", ":!*.swiftformat")
	_, err := p.Repo.Line(p.ctx, args...)
	return !git.Exited(err, 1)
}
