"""Hooks on Python itself, which tell what the tests read and how they get out of sight.

Python skips files with "importlib" and "_bootstrap" in their names when it says
where a warning comes from. So this name keeps the hooks out of the tests' warnings.

Whatever is read belongs to the running test file, and also to each of the project's
modules on the stack: a module may keep it, and hand it to the next test unseen.
"""

import builtins
import importlib
import importlib.util
import os
import sys
import sysconfig
import weakref

SHARED = ""
PROJECT, RUNNER, LIBRARY = "project", "runner", "library"
IMPORT_SYSTEM = ("importlib._boot", "_frozen_importlib", "importlib.metadata")
# These belong to pytest and to the plugin that spreads it over processes.
RUNNER_PACKAGES = ("_pytest", "pytest", "pluggy", "py", "xdist", "execnet", "iniconfig")
PROCESS_EVENTS = (
    "subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn",
    "os.fork", "os.forkpty", "os.startfile", "_winapi.CreateProcess",
)
# These modules start programs only to ask about the machine.
MACHINE_QUERIES = ("platform", "uuid", "ctypes.util")

# Tests may replace any of these, so they are taken now.
getcwd, getframe, fsdecode = os.getcwd, sys._getframe, os.fsdecode
isabs, join, normpath = os.path.isabs, os.path.join, os.path.normpath


class Observer:
    """Collects the lines of the report. adapter/report.go describes them."""

    def __init__(self, roots):
        self.roots = [os.path.normcase(root) for root in roots]
        self.elsewhere = tuple({
            os.path.normcase(join(folder, ""))
            for folder in (sys.prefix, sysconfig.get_path("stdlib"), os.path.dirname(__file__))
            if not any(join(root, "").startswith(join(folder, "")) for root in roots)
        })
        self.lines = set()
        self.part = SHARED
        self.made = set()
        self.names = {}
        self.sources = {}
        self.imported = set()
        self.servers = weakref.WeakSet()
        self.active = True

    def report(self, owner, verb, value=""):
        self.lines.add((owner, verb, value))

    def inside(self, target):
        """Returns a path from the repository's root, or None if it isn't one of the project's."""
        if not isinstance(target, (str, bytes, os.PathLike)):
            return None
        target = fsdecode(target)
        if not isabs(target):
            target = join(getcwd(), target)
        if target not in self.names:
            self.names[target] = self.find_name(normpath(target))
        return self.names[target]

    def find_name(self, absolute):
        compared = os.path.normcase(join(absolute, ""))
        root = next((root for root in self.roots if compared.startswith(join(root, ""))), None)
        if root is None or compared.startswith(self.elsewhere) or "\0" in absolute:
            return None
        steps = absolute[len(root) + 1:].split(os.sep)
        if "site-packages" in steps or ".pytest_cache" in steps or steps[-1] == "__pycache__":
            return None
        if steps[-2:-1] == ["__pycache__"]:  # compiled code stands for its source
            steps[-2:] = [steps[-1].partition(".")[0] + ".py"]
        return "/".join(steps) or "."

    def source_of(self, namespace):
        """Returns the project's file that some globals are from, or None, and whether they are an installed package's.

        It doesn't ask for a frame's code, since each such question is an audit event.
        """
        file = namespace.get("__file__")
        if not isinstance(file, str):
            return None, False
        if file not in self.sources:
            self.sources[file] = self.inside(file), "-packages" in file
        return self.sources[file]

    def owners(self):
        """Returns the running test file, and the project's modules on the stack."""
        owners = {self.part}
        frame = getframe(1)
        while frame is not None:
            owners.add(self.source_of(frame.f_globals)[0])
            frame = frame.f_back
        return owners - {None}

    def caller(self):
        """Returns who called into the standard library, and the names of the modules that the call has passed through."""
        through = []
        frame = getframe(1)
        while frame is not None:
            module, is_installed = self.source_of(frame.f_globals)
            name = str(frame.f_globals.get("__name__"))
            if module is not None:
                return PROJECT, through
            if is_installed:
                return RUNNER if name.partition(".")[0] in RUNNER_PACKAGES else LIBRARY, through
            through.append(name)
            frame = frame.f_back
        return RUNNER, through

    def look(self, verb, target, opens=False):
        name = self.inside(target)
        if name is None or self.was_made(name):
            return
        caller, through = self.caller()
        if not opens and (caller is RUNNER or any(each.startswith(IMPORT_SYSTEM) for each in through)):
            return  # a search for tests or modules, which is accounted for by names
        if name == self.part and "linecache" in through:
            return  # a traceback quotes the running test, which no other test needs
        owners = {self.part} if caller is RUNNER and not name.endswith(".py") else self.owners()
        if caller is LIBRARY:
            owners.add(SHARED)  # a library may keep it anywhere
        for owner in owners:
            self.report(owner, verb, name)
            if opens and name.endswith(".py") and owner != name:
                self.report(owner, "uses", name)

    def was_made(self, name):
        while self.made and name:
            if name in self.made:
                return True
            name = name.rpartition("/")[0]
        return False

    def escape(self, clause):
        owners = self.owners()
        if self.caller()[0] is not RUNNER or len(owners) > 1:
            for owner in owners:
                self.report(owner, "escapes", clause)

    # What follows listens to audit events.

    def on_open(self, target, _mode, flags):
        if flags & (os.O_TRUNC | os.O_EXCL):
            if not isinstance(target, int) and "__pycache__" not in fsdecode(target):
                self.made.add(self.inside(target))
        else:
            self.look("reads", target, opens=True)

    def on_list(self, target):
        self.look("lists", "." if target is None else target)

    def on_link(self, source, *_):
        name = self.inside(source)
        if name is not None and not self.was_made(name) and "__pycache__" not in fsdecode(source) and self.caller()[0] is not RUNNER:
            self.escape("it links to or moves " + name)

    def on_process(self, *_):
        if not any(name in MACHINE_QUERIES for name in self.caller()[1]):
            self.escape("it starts a program")

    def on_native(self, target, *_):
        name = self.inside(target) if isinstance(target, str) and os.sep in target else None
        if name is not None:
            self.escape("it loads the native code in " + name)

    def on_connect(self, _socket, address):
        def port_of(address):
            return address[1] if isinstance(address, tuple) else address

        own = [port_of(server.getsockname()) for server in list(self.servers) if server.fileno() >= 0]
        if port_of(address) not in own:
            self.escape("it connects to a server that it didn't start")

    def on_import(self, name, fromlist, importer):
        """Notes an import by a module of the project, or else by whatever is running."""
        key = (importer, name, tuple(fromlist or ()))
        if key in self.imported:
            return
        steps = name.split(".")
        names = [".".join(steps[:count + 1]) for count in range(len(steps))]
        names += [name + "." + member for member in fromlist or ()]
        files = [self.file_of(sys.modules.get(each)) for each in names]
        files = [file for file in files if file is not None]
        if importer:
            self.imported.add(key)
            owners = {importer}
        elif not files and name in sys.modules:
            self.imported.add(key)  # it is between libraries
            return
        elif files[-1:] == [self.part]:  # as when a framework looks up the module that an application is named after
            owners = {self.part}
        else:
            owners = self.owners()
            if files and self.caller()[0] is LIBRARY:
                owners.add(SHARED)
        for owner in owners:
            for file in files:
                self.report(owner, "uses", file)
            for each in names:
                self.report(owner, "imports", each.rpartition(".")[2])

    def file_of(self, module):
        try:
            return self.source_of(object.__getattribute__(module, "__dict__"))[0]
        except AttributeError:
            return None

    def on_variable(self, name):
        if not isinstance(name, str) or name.startswith("PYTEST_"):
            return
        frame = getframe(1)
        passed = []
        while frame is not None and frame.f_globals.get("__name__") in (__name__, "os", "collections.abc", "_collections_abc"):
            passed.append(frame)
            frame = frame.f_back
        if frame is None or self.source_of(frame.f_globals)[0] is None:
            return
        if not any(each.f_code.co_name in ("__iter__", "copy") for each in passed):  # a copy of them all shows no interest in one
            self.report(SHARED, "variable", name)

    def safely(self, listener, *args):
        """Calls a listener so that nothing it does can disturb the test."""
        if not self.active:
            return
        try:
            listener(*args)
        except (RecursionError, FileNotFoundError):  # the stack is full, or the working directory is gone
            self.lines.add((self.part, "escapes", "hushrun lost sight of it"))
        except Exception as error:
            self.lines.add((self.part, "escapes", "hushrun couldn't follow it: " + type(error).__name__))

    def install(self):
        listeners = {
            "open": self.on_open,
            "os.listdir": self.on_list,
            "os.scandir": self.on_list,
            "os.link": self.on_link,
            "os.symlink": self.on_link,
            "os.rename": self.on_link,
            "os.chdir": lambda target: self.look("probes", target),
            "shutil.copyfile": lambda source, _: self.look("reads", source, True),
            "sqlite3.connect": lambda target: self.look("reads", target, True),
            "ctypes.dlopen": self.on_native,
            "socket.bind": lambda socket, _: self.servers.add(socket) if type(socket).__weakrefoffset__ else None,
            "socket.connect": self.on_connect,
        }
        listeners.update(dict.fromkeys(PROCESS_EVENTS, self.on_process))

        def audit(event, args):
            if event in listeners:
                self.safely(listeners[event], *args)

        sys.addaudithook(audit)
        self.hook_stats()
        self.hook_imports()
        get_variable = type(os.environ).__getitem__

        def observed_variable(environ, name):
            self.safely(self.on_variable, name)
            try:
                return get_variable(environ, name)
            except BaseException as error:
                leave_traceback(error)
                raise

        type(os.environ).__getitem__ = observed_variable
        forker = sys.modules.get("_posixsubprocess")  # multiprocessing starts programs through it, with no audit event
        if forker is not None:
            forker.fork_exec = Observed(forker.fork_exec, lambda *_: self.safely(self.on_process))

    def hook_stats(self):
        """No audit event tells of a stat."""

        def on_stat(target=None, *_):
            self.safely(self.look, "reads", target)

        for name in ("stat", "lstat", "access"):
            original = getattr(os, name)
            observed = Observed(original, on_stat)
            setattr(os, name, observed)
            for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
                if original in abilities:
                    abilities.add(observed)
        for name in ("exists", "lexists", "isfile", "isdir", "islink"):
            original = getattr(os.path, name)
            if isinstance(original, type(len)):  # on Windows they are built in, and call no stat
                setattr(os.path, name, Observed(original, on_stat))

    def hook_imports(self):
        """An audit event tells only of a module's first import."""
        original_import, original_import_module = builtins.__import__, importlib.import_module

        def on_statement(name, globals, fromlist, level):
            importer = self.source_of(globals)[0] if isinstance(globals, dict) else None
            if level > 0:
                package = (globals or {}).get("__package__")
                if not package or package.count(".") < level - 1:
                    return
                name = importlib.util.resolve_name("." * level + name, package)
            self.on_import(name, fromlist, importer)

        def on_call(name, package):
            if isinstance(name, str) and (package or not name.startswith(".")):
                self.on_import(importlib.util.resolve_name(name, package), (), None)

        def observed_import(name, globals=None, locals=None, fromlist=(), level=0):
            try:
                return original_import(name, globals, locals, fromlist, level)
            except BaseException as error:
                leave_traceback(error)
                raise
            finally:
                self.safely(on_statement, name, globals, fromlist, level)

        def observed_import_module(name, package=None):
            try:
                return original_import_module(name, package)
            except BaseException as error:
                leave_traceback(error)
                raise
            finally:
                self.safely(on_call, name, package)

        builtins.__import__ = observed_import
        importlib.import_module = observed_import_module
        find_spec = importlib.util.find_spec
        importlib.util.find_spec = Observed(find_spec, lambda name=None, package=None: self.safely(on_call, name, package))


def leave_traceback(error):
    """Takes a hook's own frame out of an error's traceback. Some code tells by its depth which import failed."""
    BaseException.with_traceback(error, error.__traceback__.tb_next)


class Observed:
    """A function with a listener ahead of it. Like a built-in one, it doesn't become a method in a class."""

    def __init__(self, original, listener):
        self.__wrapped__ = original
        self.__name__ = original.__name__
        self.__qualname__ = original.__qualname__
        self.__doc__ = original.__doc__
        self.listener = listener

    def __call__(self, *args, **named):
        self.listener(*(args or [named.get("path") or named.get("name")]))
        try:
            return self.__wrapped__(*args, **named)
        except BaseException as error:
            leave_traceback(error)
            raise

    def __reduce__(self):
        return self.__wrapped__.__reduce__()
