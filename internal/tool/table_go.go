package tool

// goTestCache misses what a test binary reads before its tests start, and all that its children read.
var goTestCache = &InnerCache{
	Name: "go test's cache", Off: Flags{"-count", "--count", "-shuffle", "-bench"},
	Used: &Sign{Text: "(cached)", Summary: "ok  "}, OffVariable: "GOFLAGS", OffValue: "-count=1",
}

var goTools = []Tool{
	{
		Names: list{"go"}, Runtime: Go, Language: GoSource, Reads: ReadsLanguage, OneToolchain: true, General: true, NamedByVerb: true,
		Subcommands: []Subcommand{
			{Names: list{"test"}, Kind: TestRunner, Tidy: true},
			{Names: list{"vet"}, Kind: Linter, Runs: RunsNothing, Tidy: true},
			{Names: list{"fmt"}, Kind: Formatter},
			{Names: list{"build"}, Kind: Builder, Runs: RunsNothing},
			{Names: list{"generate", "mod vendor"}, Kind: Builder},
			{Names: list{"install", "get"}, Kind: Installer},
			{Names: list{"list"}, Kind: Printer, Runs: RunsNothing},
			{Names: list{"mod download", "mod verify"}, Kind: Setup, Runs: RunsNothing},
			{Names: list{"mod tidy"}, Kind: Rewriter, Runs: RunsNothing},
			{Names: list{"mod"}, Runs: RunsNothing},
		},
		Timed: Flags{"-fuzz", "-bench"}, Settings: list{"go.mod", "go.work"}, InnerCache: goTestCache, SameOffTerminal: true,
	},
	{
		Names: list{"gotestsum"}, Runtime: Go, Language: GoSource, Kind: TestRunner, Reads: ReadsLanguage, Tidy: true, OneToolchain: true,
		InnerCache: goTestCache,
	},
	{Names: list{"ginkgo"}, Runtime: Go, Language: GoSource, Kind: TestRunner, Tidy: true, OneToolchain: true, Watch: Flags{"watch"}},
	{
		Names: list{"richgo"}, Runtime: Go, Language: GoSource, Subcommands: []Subcommand{{Names: list{"test"}, Kind: TestRunner, Tidy: true}},
		InnerCache: goTestCache,
	},
	{
		Names: list{"gofmt", "gofumpt", "goimports"}, Runtime: Go, Language: GoSource, Kind: Linter, Runs: RunsNothing, Reads: ReadsLanguage,
		Tidy: true, OneToolchain: true, Fix: Flags{"-w"},
		Sweeps: true,
	},
	{
		Names: list{"golangci-lint"}, Runtime: Go, Language: GoSource, Kind: Linter, Runs: RunsNothing, Reads: ReadsLanguage,
		Tidy: true, OneToolchain: true, History: Flags{"-n", "--new"},
		Settings:     list{".golangci.json", ".golangci.toml", ".golangci.yaml", ".golangci.yml"},
		UserSettings: list{"~/.golangci.*"}, FallsBack: true,
	},
	{
		Names: list{"staticcheck"}, Runtime: Go, Language: GoSource, Kind: Linter, Runs: RunsNothing, Reads: ReadsLanguage,
		Tidy: true, OneToolchain: true, Settings: list{"staticcheck.conf"}, FallsBack: true,
	},
	{
		Names: list{"revive"}, Runtime: Go, Language: GoSource, Kind: Linter, Runs: RunsNothing, Reads: ReadsLanguage, Tidy: true,
		UserSettings: list{"~/revive.toml", "~/.config/revive.toml"}, FallsBack: true,
	},
	{Names: list{"errcheck", "golint"}, Runtime: Go, Language: GoSource, Kind: Linter, Tidy: true},
	{Names: list{"govulncheck"}, Runtime: Go, Language: GoSource, Kind: Live, Tidy: true, OneToolchain: true},
	{Names: list{"mage"}, Runtime: Go, Kind: TaskRunner},
	{Names: list{"goenv", "gvm"}, Picks: Flags{"exec", "shell", "use"}, PicksFor: []*Runtime{Go}},
}
