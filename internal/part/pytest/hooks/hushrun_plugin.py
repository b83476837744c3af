"""The pytest plugin that leaves out the reused test files, and reports what the others read."""

import collections
import glob
import json
import os
import re
import sys

import pytest

from hushrun_importlib_bootstrap import SHARED, Observer

OLDEST = (7, 2)
NEWEST = 9
OLDEST_PYTHON = (3, 11)  # before it, a hook can't stay out of tracebacks
HERE = os.path.dirname(os.path.abspath(__file__))
LARGEST_SEARCHED = 1 << 20
OPENS_FILES = rb"open(at)?(64)?(_2|_s)?\0|CreateFile|fstream|filebuf|lib(?!c\.|m\.|pthread\.|System\.)[\w+.-]+\.(so|dylib)"
# Each of these options, of pytest or of a plugin, needs the whole suite.
WHOLE_SUITE_OPTIONS = {
    "it measures coverage": ("cov_source",),
    "it writes a report of the whole suite": ("xmlpath", "htmlpath", "json_report", "report_log", "allure_report_dir"),
    "its configuration chooses the tests": ("lf", "stepwise", "testmon", "splits", "collectonly", "pyargs"),
}


class Parts:
    def __init__(self, job_file):
        with open(job_file, encoding="utf-8") as file:
            job = json.load(file)
        self.scratch = os.path.dirname(job_file)
        self.roots = job["roots"]
        self.reused = set(job["reused"])
        self.left_out = False
        self.part_of = {}  # by the start of a test's id
        self.unfinished = collections.defaultdict(set)
        self.collected = set()
        self.own_environment = {name: os.environ.get(name, "") for name in ("HUSHRUN_PARTS", "PYTHONPATH")}
        self.observer = Observer(self.roots)
        self.report = self.observer.report
        for file in self.project_modules().values():
            self.report(SHARED, "escapes", file + " is loaded before hushrun can see what it reads")
        self.observer.install()

    def hide(self):
        """Takes the plugin out of the environment, so that the tests and the programs they start don't see it."""
        os.environ.pop("HUSHRUN_PARTS", None)
        folders = [folder for folder in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if os.path.normpath(folder) != HERE]
        if any(folders):
            os.environ["PYTHONPATH"] = os.pathsep.join(folders)

    def project_modules(self):
        files = {name: self.observer.file_of(module) for name, module in list(sys.modules.items()) if name != "__main__"}
        return {name: file for name, file in files.items() if file is not None}

    def refuse(self, why):
        self.reused = set()
        self.report(SHARED, "refuses", why)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session):
        options = session.config.option
        for why, names in WHOLE_SUITE_OPTIONS.items():
            if any(getattr(options, name, None) for name in names) and not (names == ("cov_source",) and options.no_cov):
                self.refuse(why)
        self.root = str(session.config.rootpath)
        self.is_worker = hasattr(session.config, "workerinput")

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self):
        os.environ.update(self.own_environment)

    def pytest_plugin_registered(self, plugin):
        """A conftest.py or another plugin may act on any test."""
        module = plugin if isinstance(plugin, type(sys)) else sys.modules.get(type(plugin).__module__)
        file = self.observer.file_of(module)
        if file is not None:
            self.report(SHARED, "uses", file)

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path):
        name = self.observer.inside(collection_path)
        if name not in self.reused:
            return None
        self.report(name, "found")
        self.left_out = True
        return True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector):
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        file = collector.getparent(pytest.File)
        name = self.observer.inside(file.path) if is_file or (file and not isinstance(file, pytest.Package)) else SHARED
        if name is None:
            self.refuse("some of its tests lie outside the repository")
        self.observer.part = name or SHARED
        outcome = yield
        self.observer.part = SHARED
        if name:
            self.report(name, "found")
            self.report(name, "reads", name)
            self.report(name, "imports", name)
            self.collected.add(name)
        if outcome.excinfo or outcome.get_result().failed:
            self.report(name or SHARED, "failed" if name else "stray-failure")

    def pytest_collection_finish(self, session):
        for item in session.items:
            self.unfinished[self.observer.inside(item.path)].add(item.nodeid)
        for name in self.collected - set(self.unfinished):  # it has no tests, or skips as a whole
            self.report(name, "passed")

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids):
        self.left_out = self.left_out or bool(self.reused)
        if not self.unfinished:
            for nodeid in ids:
                self.unfinished[self.file_of_test(nodeid)].add(nodeid)

    def file_of_test(self, nodeid):
        return self.observer.inside(os.path.join(self.root, nodeid.partition("::")[0]))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item):
        self.observer.part = self.observer.inside(item.path) or SHARED
        yield
        self.observer.part = SHARED

    def pytest_runtest_logreport(self, report):
        name = self.observer.part or self.file_of_test(report.nodeid)
        if not name:
            return
        if report.failed:
            self.report(name, "failed")
        if report.when == "teardown" and report.nodeid in self.unfinished[name] and not self.is_worker:
            self.unfinished[name].remove(report.nodeid)
            if not self.unfinished[name]:
                self.report(name, "passed")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session):
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and self.left_out:
            session.exitstatus = pytest.ExitCode.OK
        if session.exitstatus == pytest.ExitCode.INTERNAL_ERROR:
            self.report(SHARED, "stray-failure")

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self, config):
        self.observer.active = False
        try:
            self.report_modules()
            self.report_installed_modules()
            self.report_discovery(config)
            if not self.is_worker:
                self.report(SHARED, "ends")
        except Exception as error:
            self.refuse("hushrun couldn't follow its modules: " + type(error).__name__)
        self.write()

    def write(self):
        try:
            with open(os.path.join(self.scratch, "%d.report" % os.getpid()), "w", encoding="ascii") as file:
                file.writelines(json.dumps(line) + "\n" for line in sorted(self.observer.lines))
        except OSError:
            pass  # without a report, the parts rest on the whole tree

    def report_modules(self):
        modules = self.project_modules()
        by_last_name = collections.defaultdict(list)
        for name, file in modules.items():
            if "." in name:
                by_last_name[name.rpartition(".")[2]].append(file)
        for name, file in modules.items():
            self.report(file, "reads", file)
            self.report(file, "imports", file)
            parent = modules.get(name.rpartition(".")[0])
            if parent is not None:
                self.report(file, "uses", parent)
            if not file.endswith(".py"):
                self.report(file, "escapes", "it loads the compiled code in " + file)
                continue
            for used in self.unimported(file, modules, by_last_name):
                self.report(file, "uses", used)

    def unimported(self, file, modules, by_last_name):
        """Returns the modules that a file may use without importing them, once another has: shop.price after "import shop"."""
        try:
            with open(os.path.join(self.roots[0], file), encoding="latin-1") as source:
                text = source.read()
        except OSError:
            return []
        if re.search(r"sys\.modules(\[|\.get\()(?!__name__|\w+\.__module__)|__subclasses__\(", text):
            return set(modules.values()) - self.collected  # a test that needs another to be loaded leans on it
        used = []
        aliases = set(re.findall(r" as (\w+)", text))
        for name in by_last_name.keys() & set(re.findall(r"\.(\w+)", text)):
            for candidate in by_last_name[name]:
                package = candidate.replace("/__init__.py", ".py").split("/")[-2:-1]
                if any(before + "." + name in text for before in aliases.union(package)):
                    used.append(candidate)
        return used

    def report_installed_modules(self):
        """Guards what was imported from outside the project."""
        search_path = {self.observer.inside(folder or ".") for folder in sys.path} - {None}
        for name, module in list(sys.modules.items()):
            file = object.__getattribute__(module, "__dict__").get("__file__") if issubclass(type(module), type(sys)) else None
            if not isinstance(file, str) or self.observer.inside(file) is not None:
                continue
            is_installed = "-packages" in file
            if is_installed and file.endswith((".so", ".pyd")) and may_open_files(file):
                self.report(SHARED, "opens-unseen")
            if "." in name or not name.isidentifier():
                continue
            for folder in search_path:
                for rival in (name + ".py", name + "/__init__.py"):
                    self.report(SHARED, "probes", rival if folder == "." else folder + "/" + rival)
            if is_installed and self.has_source(name):
                self.report(SHARED, "escapes", "it tests an installed copy of " + name)

    def has_source(self, name):
        folders = [glob.escape(os.path.join(start, folder)) for start in (self.root, self.roots[0]) for folder in ("", "src", "lib")]
        rivals = (name + ".py", os.path.join(name, "*.py"))
        return any(glob.glob(os.path.join(folder, rival)) for folder in folders for rival in rivals)

    def report_discovery(self, config):
        collectors = config.pluginmanager.hook.pytest_collect_file.get_hookimpls()
        has_own_collectors = any(not each.function.__module__.startswith("_pytest.") for each in collectors)
        any_file = has_own_collectors or getattr(config.option, "doctestglob", None)
        self.report(SHARED, "discovers", "**/*" if any_file else "**/{*.py,test*.txt}")
        if config.inipath and self.observer.inside(config.inipath):
            self.report(SHARED, "reads", self.observer.inside(config.inipath))


def may_open_files(extension):
    """Reports whether a compiled module names a function that opens files, or a library that could."""
    if os.path.getsize(extension) > LARGEST_SEARCHED:
        return True
    with open(extension, "rb") as file:
        return re.search(OPENS_FILES, file.read()) is not None


def start():
    """Returns the plugin, unless this pytest was started by a test, or is of a version that it isn't tested with."""
    job_file = os.environ.get("HUSHRUN_PARTS")
    if not job_file:
        return None
    if sys.version_info < OLDEST_PYTHON:
        why = "parts need Python %d.%d or later" % OLDEST_PYTHON
    elif not OLDEST <= getattr(pytest, "version_tuple", ())[:2] < (NEWEST + 1,):
        why = "parts work with pytest %d.%d to %d, and this is %s" % (*OLDEST, NEWEST, pytest.__version__)
    else:
        plugin = Parts(job_file)
        plugin.hide()
        return plugin
    with open(os.path.join(os.path.dirname(job_file), "refusal.report"), "w", encoding="ascii") as file:
        file.write(json.dumps([SHARED, "refuses", why]) + "\n")
    return None


try:
    waiting = [start()]
except Exception:  # the tests must run all the same
    waiting = []


def pytest_addoption(pluginmanager):
    """This is the first hook that pytest calls, before it loads any conftest.py."""
    plugin = waiting.pop() if waiting else None
    if plugin is not None:
        pluginmanager.register(plugin, "hushrun-parts")
