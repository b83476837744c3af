package tool

import "github.com/hushrun/hushrun/internal/script/shell"

var (
	uvValued = list{
		"-p", "--python", "-w", "--with", "--with-editable", "--with-requirements", "--from", "--extra", "--group", "--only-group",
		"--no-group", "--package", "--project", "--directory", "--env-file", "--index", "--default-index", "--config-file", "--cache-dir",
	}
	pythonLauncher = &shell.Launcher{Verbs: list{"run"}, Valued: list{"-C", "--directory", "-P", "--project", "-p", "--spec", "--python"}}
	runOrTest      = Flags{"run", "test"}
	forPython      = []*Runtime{Python}
	pythonCoverage = list{".coverage", ".coverage.*", "coverage.xml", "htmlcov"}
	withCov        = Flags{"--cov", "coverage"}
	pythonTasks    = &Tasks{Verbs: list{"run"}, Compiles: true, Files: list{"pyproject.toml", "hatch.toml"}}
)

var pythonTools = []Tool{
	// The interpreter and its managers.
	{
		Names: list{"python", "py"}, Runtime: Python, Language: PythonSource, Interpreter: true,
		Launcher: &shell.Launcher{Module: "-m", Valued: list{"-m", "-c", "-W", "-X"}},
	},
	{
		Names: list{"pip", "pip3"}, Runtime: Python, Language: PythonSource, Kind: Installer, Reads: ReadsLanguage,
		Subcommands: []Subcommand{
			{Names: list{"list", "freeze", "show"}, Kind: Printer}, {Names: list{"install"}, Kind: Installer, Requirements: true},
		},
	},
	{
		Names: list{"uv"}, UsesProjectEnvironment: true,
		Language: PythonSource, Reads: ReadsLanguage, Picks: runOrTest, PicksFor: forPython,
		Launcher: &shell.Launcher{Verbs: list{"run", "tool run"}, Valued: uvValued},
		Subcommands: []Subcommand{
			{Names: list{"python", "venv"}, Kind: Setup}, {Names: list{"sync"}, Kind: Installer, Lockfile: "uv.lock"},
			{Names: list{"pip install"}, Kind: Installer, Requirements: true}, {Names: list{"pip"}, Kind: Installer},
			{Names: list{"tool install"}, Requirements: true},
		},
		Settings: list{"uv.toml", ".python-version"}, UserSettings: list{"~/.config/uv/uv.toml"},
		Variables: list{"UV_RESOLUTION", "UV_EXCLUDE_NEWER", "UV_ENV_FILE"},
	},
	{Names: list{"uvx"}, Launcher: &shell.Launcher{Valued: uvValued}, Picks: always, PicksFor: forPython},
	{
		Names: list{"poetry"}, UsesProjectEnvironment: true,
		Language: PythonSource, Reads: ReadsLanguage, Launcher: pythonLauncher, Picks: runOrTest, PicksFor: forPython,
		Subcommands: []Subcommand{
			{Names: list{"install", "sync"}, Kind: Installer, Lockfile: "poetry.lock"}, {Names: list{"check"}, Kind: Linter, Tidy: true},
			{Names: list{"config", "env"}, Kind: Setup}, {Names: list{"show"}, Kind: Printer},
		},
	},
	{
		Names: list{"pdm"}, UsesProjectEnvironment: true,
		Language: PythonSource, Reads: ReadsLanguage, Launcher: pythonLauncher, Picks: runOrTest, PicksFor: forPython,
		Subcommands: []Subcommand{{Names: list{"install", "sync"}, Lockfile: "pdm.lock"}}, Tasks: pythonTasks,
	},
	{
		Names: list{"pipenv"}, UsesProjectEnvironment: true,
		Launcher: pythonLauncher, Picks: runOrTest, PicksFor: forPython,
		Subcommands: []Subcommand{{Names: list{"sync"}, Lockfile: "Pipfile.lock"}},
	},
	{
		Names: list{"pipx"}, Reads: ReadsArguments, Launcher: pythonLauncher, Picks: runOrTest, PicksFor: forPython,
		Subcommands: []Subcommand{{Names: list{"install"}, Requirements: true}},
	},
	{
		Names: list{"hatch"}, Launcher: pythonLauncher, Picks: runOrTest, PicksFor: forPython, Tasks: pythonTasks,
		Subcommands: []Subcommand{{Names: list{"test"}, Kind: TestRunner}}, Reports: pythonCoverage, ReportsWith: withCov,
	},
	{Names: list{"rye"}, UsesProjectEnvironment: true, Launcher: pythonLauncher, Picks: runOrTest, PicksFor: forPython},
	{Names: list{"pyenv"}, Picks: Flags{"exec", "shell"}, PicksFor: forPython},
	{Names: list{"venv", "virtualenv"}, Kind: Setup},

	// Test runners and task runners.
	{
		Names: list{"pytest", "py.test"}, Runtime: Python, Language: PythonSource, Kind: TestRunner, Reads: ReadsLanguage,
		Tidy: true, OneToolchain: true, Operands: LastIsFolder, Watch: Flags{"-f"},
		Arguments: list{"PYTEST_ADDOPTS", "TOXENV", "TOX_SKIP_ENV"},
		Variables: list{"PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD", "DJANGO_SETTINGS_MODULE", "HYPOTHESIS_PROFILE"},
		Settings:  list{"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "conftest.py"},
		Caches:    list{".pytest_cache", ".hypothesis"}, Reports: pythonCoverage, ReportsWith: withCov, FallsBack: true,
	},
	{Names: list{"unittest"}, Runtime: Python, Language: PythonSource, Kind: TestRunner, Reads: ReadsLanguage, Tidy: true},
	{Names: list{"nose2"}, Runtime: Python, Language: PythonSource, Kind: TestRunner, Tidy: true},
	{
		Names: list{"django-admin", "manage.py"}, Runtime: Python, Language: PythonSource, Variables: list{"DJANGO_SETTINGS_MODULE"},
		Subcommands: []Subcommand{{Names: list{"test"}, Kind: TestRunner}, {Names: list{"collectstatic", "compilemessages"}, Kind: Builder}},
	},
	{Names: list{"coverage"}, Runtime: Python, Starts: true, Settings: list{".coveragerc"}, Reports: pythonCoverage, ReportsWith: always},
	{
		Names: list{"tox"}, Runtime: Python, Kind: TaskRunner, Picks: always, PicksFor: forPython,
		Tasks:    &Tasks{Naming: list{"-e", "-f", "-m"}, Checks: list{NoTask, "py"}, Skips: Flags{"--notest"}},
		Settings: list{"tox.ini"}, Caches: list{".tox"}, Reports: pythonCoverage, ReportsWith: withCov,
	},
	{
		Names: list{"nox"}, Runtime: Python, Kind: TaskRunner, Picks: always, PicksFor: forPython,
		Tasks:     &Tasks{Naming: list{"-s", "-e", "--session", "--sessions", "-t"}, Checks: list{NoTask}, Skips: Flags{"--install-only"}},
		Arguments: list{"NOXSESSION", "NOXPYTHON", "NOXEXTRAPYTHON", "NOXFORCEPYTHON"},
		Settings:  list{"noxfile.py"}, Caches: list{".nox"}, Reports: pythonCoverage, ReportsWith: withCov,
	},
	{Names: list{"poe"}, Runtime: Python, Tasks: pythonTasks},
	{Names: list{"ptw", "pytest-watch", "pytest_watch", "pytest-watcher"}, Runtime: Python, Watch: always},

	// Type checkers, linters and formatters.
	{
		Names: list{"mypy"}, Runtime: Python, Language: PythonSource, Kind: Linter, Reads: ReadsLanguage, Tidy: true, OneToolchain: true,
		Settings: list{"mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"}, UserSettings: list{"~/.config/mypy/config", "~/.mypy.ini"},
		Caches: list{".mypy_cache"}, FallsBack: true, Variables: list{"MYPYPATH"},
		Incremental:   true,
		ChecksIgnored: list{"*.py"},
	},
	{
		Names: list{"pyright", "basedpyright"}, Runtime: Python, Language: PythonSource, Kind: Linter, Runs: RunsNothing, Reads: ReadsLanguage,
		Tidy: true, OneToolchain: true, Settings: list{"pyrightconfig.json", "pyproject.toml"},
	},
	{
		Names: list{"ty", "pyrefly"}, Runtime: Python, Language: PythonSource, Runs: RunsNothing, Reads: ReadsLanguage,
		Subcommands: []Subcommand{{Names: list{"check"}, Kind: Linter, Tidy: true}}, Settings: list{"ty.toml", "pyrefly.toml", "pyproject.toml"},
	},
	{
		Names: list{"ruff"}, Language: PythonSource, Runs: RunsNothing, Reads: ReadsLanguage, OneToolchain: true, NamedByVerb: true,
		Subcommands: []Subcommand{{Names: list{"check"}, Kind: Linter, Tidy: true}, {Names: list{"format"}, Kind: Formatter, Tidy: true}},
		Settings:    list{"ruff.toml", ".ruff.toml", "pyproject.toml"}, Caches: list{".ruff_cache"},
		UserSettings: list{"~/.config/ruff/ruff.toml", "~/.config/ruff/.ruff.toml", "~/.config/ruff/pyproject.toml"}, FallsBack: true,
	},
	{
		Names: list{"black"}, Language: PythonSource, Kind: Formatter, Runs: RunsNothing, Reads: ReadsLanguage,
		Tidy: true, OneToolchain: true, Settings: list{"pyproject.toml"}, UserSettings: list{"~/.config/black", "~/.black"}, FallsBack: true,
	},
	{
		Names: list{"isort"}, Language: PythonSource, Kind: Formatter, Runs: RunsNothing, Reads: ReadsLanguage,
		Tidy: true, OneToolchain: true, Settings: list{"pyproject.toml", ".isort.cfg", "setup.cfg", "tox.ini"},
	},
	{
		Names: list{"flake8"}, Runtime: Python, Language: PythonSource, Kind: Linter, Runs: RunsSettings, Reads: ReadsLanguage,
		Tidy: true, OneToolchain: true, Settings: list{".flake8", "setup.cfg", "tox.ini"},
		Sweeps:        true,
		ChecksIgnored: list{"*.py"},
	},
	{
		Names: list{"pylint"}, Runtime: Python, Language: PythonSource, Kind: Linter, Reads: ReadsLanguage, Tidy: true, OneToolchain: true,
		Settings: list{"pylintrc", ".pylintrc", "pyproject.toml"}, UserSettings: list{"~/.pylintrc", "~/.config/pylintrc"}, FallsBack: true,
	},
	{Names: list{"pyflakes", "pycodestyle", "pydocstyle"}, Runtime: Python, Language: PythonSource, Kind: Linter, Tidy: true},
	{Names: list{"bandit"}, Runtime: Python, Language: PythonSource, Kind: Linter, Tidy: true, ReportOptions: Flags{"-o"}},
	{
		Names: list{"pre-commit", "pre_commit", "prek"}, Reads: ReadsRepository, Subcommands: []Subcommand{{Names: list{"run"}, Kind: Linter}},
		ChangedOnly: Flags{"run", anyCall}, ListsTracked: Flags{"--all-files", "-a"}, OwnArguments: list{"SKIP"},
		Whole:    Flags{"--all-files", "-a", "--files", "install", "install-hooks", "validate-config", "validate-manifest", "clean", "gc"},
		Settings: list{".pre-commit-config.yaml"},
	},
	{Names: list{"twine"}, Subcommands: []Subcommand{{Names: list{"check"}, Kind: Linter}, {Names: list{"upload"}, Kind: Publisher}}},
	{Names: list{"sphinx-build"}, Runtime: Python, Kind: Builder},
	{Names: list{"mkdocs"}, Runtime: Python, Subcommands: []Subcommand{{Names: list{"build"}, Kind: Builder}}},
}
