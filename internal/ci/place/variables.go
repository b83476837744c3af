package place

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/sys/process"
)

// Handed names the variables in env that may have reached the job through no
// file: on GitHub those that earlier steps wrote to GITHUB_ENV, and on GitLab
// those from the project's settings or from whoever started the pipeline.
func (h Here) Handed(env []string) (names []string) {
	switch h.Provider {
	case GitHub:
		file, _ := shell.LookupEnv(env, "GITHUB_ENV")
		names = writtenBeside(file)
	case GitLab:
		machine := machineEnvironment()
		for _, pair := range env {
			if name, value, _ := strings.Cut(pair, "="); !ordinary(name, value) && !slices.Contains(machine, pair) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// writtenBeside names what the job's steps have written to GITHUB_ENV. The
// runner gives each step a new file in one folder, and keeps them until the job ends.
func writtenBeside(own string) (names []string) {
	if own == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Dir(own)) // without the folder, no step could write
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "set_env_") {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(filepath.Dir(own), entry.Name()))
		delimiter := "" // of NAME<<DELIMITER, while its value lasts
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
			line = strings.TrimRight(line, "\r\n")
			if delimiter != "" {
				if line == delimiter {
					delimiter = ""
				}
				continue
			}
			name, _, _ := strings.Cut(line, "=")
			if before, _, opens := strings.Cut(name, "<<"); opens {
				name = before
				delimiter = line[len(before)+len("<<"):]
			}
			names = append(names, name)
		}
	}
	return names
}

// machineEnvironment returns what the nearest ancestor from before the job was
// started with. Only Linux tells, and a job's container has no such process.
func machineEnvironment() []string {
	for _, pid := range process.Ancestors() {
		text, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		if err != nil {
			break
		}
		env := strings.Split(string(text), "\x00")
		if _, inJob := shell.LookupEnv(env, "GITLAB_CI"); !inJob {
			return env
		}
	}
	return nil
}

// GitLab doesn't say which of a job's variables came from settings. These are
// the ones that come from elsewhere, or that no check is steered by.
const (
	fromGitLab  = "CI_* GITLAB_* FF_* GIT_* RUNNER_* DOCKER_* KUBERNETES_* *_SERVICE_HOST *_SERVICE_PORT* *_PORT_*_TCP* *_PORT_*_UDP* "
	fromSystems = "_* HOME HOSTNAME PWD OLDPWD SHLVL SHELL USER USERNAME LOGNAME MAIL LANG LANGUAGE LC_* TMP TMPDIR TEMP " +
		"EDITOR PAGER MANPATH INFOPATH XDG_* XPC_* SSH_* DBUS_* SSL_CERT_* *_PROXY HOMEBREW_* " +
		"ALLUSERSPROFILE APPDATA COMMONPROGRAM* COMPUTERNAME COMSPEC DRIVERDATA HOMEDRIVE HOMEPATH LOCALAPPDATA OS " +
		"NUMBER_OF_PROCESSORS PATHEXT PROCESSOR_* PROGRAM* PROMPT PSEXECUTIONPOLICYPREFERENCE PSMODULEPATH PUBLIC SYSTEMDRIVE SYSTEMROOT " +
		"USERDOMAIN* USERPROFILE WINDIR "
	fromImages = "YARN_VERSION GOLANG_VERSION GOTOOLCHAIN GOROOT GPG_KEY GPG_KEYS PYTHON_SHA256 PYTHON_*_VERSION PYTHON_GET_PIP_* " +
		"RUBY_MAJOR RUBY_VERSION RUBY_DOWNLOAD_* GEM_HOME BUNDLE_SILENCE_ROOT_WARNING BUNDLE_APP_CONFIG JAVA_HOME MAVEN_HOME " +
		"MAVEN_CONFIG GRADLE_HOME GRADLE_VERSION PHP_* PHPIZE_DEPS DOTNET_* ASPNET* APP_UID NUGET_* POWERSHELL_* SWIFT_* DENO_* BUN_* "
	fromLaunchers = "NPM_* PNPM_* YARN_* BERRY_* COREPACK_* INIT_CWD PROJECT_CWD NODE NODE_PATH COLOR TURBO_* NX_* " +
		"MAKELEVEL MFLAGS MAKE_TERM* UV UV_* VIRTUAL_ENV* POETRY_* BUNDLER_* BUNDLE_BIN_PATH BUNDLE_GEMFILE " +
		"NVM_* ASDF_* MISE_* PYENV_* RBENV_* SDKMAN_* "
	forPublishing = "NODE_AUTH_TOKEN CARGO_REGISTRY_TOKEN TWINE_* CODECOV_* COVERALLS_* SONAR_* RENOVATE_* GL_TOKEN KUBECONFIG"
)

func ordinary(name, value string) bool {
	name = strings.ToUpper(name)
	for pattern := range strings.FieldsSeq(fromGitLab + fromSystems + fromImages + fromLaunchers + forPublishing) {
		if matched, _ := path.Match(pattern, name); matched {
			return true
		}
	}
	return name == "" || strings.HasSuffix(name, "_PORT") && strings.Contains(value, "://") // Kubernetes announces each service so
}
