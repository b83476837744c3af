package gotest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/hushrun/hushrun/internal/sys/watch"
)

// symbol is a name that code refers to. Without types, a method or a field is known by its name alone, and has no package.
type symbol struct{ importPath, name string }

// startUp is the name under which a package's code that runs before the tests is kept.
const startUp = "init"

// code is what some of a package's files refer to.
type code struct {
	// refers holds, for each function, variable, method and field, what using it may run.
	refers map[symbol][]symbol
	// ports are those of the addresses on this machine that its strings name.
	ports []string
	// broken says that a file couldn't be read.
	broken bool
}

// sources is the code of the project's packages, and of the tests of those that run.
type sources struct {
	list            *listing
	packages, tests map[*pkg]*code
	// callsSystem says of each dependency whether it may open files by system calls of its own.
	callsSystem map[*pkg]bool
	// listening remembers which ports are in use.
	listening map[string]bool
}

func readSources(root string, list *listing) *sources {
	s := &sources{
		list: list, packages: map[*pkg]*code{}, tests: map[*pkg]*code{},
		callsSystem: map[*pkg]bool{}, listening: map[string]bool{},
	}
	r := reader{files: watch.FS(root), list: list, address: regexp.MustCompile(`(?:localhost|127\.0\.0\.1|\[::1\]):(\d{2,5})\b`)}
	for _, tested := range list.running {
		if !tested.hasTests() {
			continue
		}
		s.tests[tested] = r.read(tested, slices.Concat(tested.TestGoFiles, tested.XTestGoFiles))
		for _, p := range list.closure(tested) {
			if p.own() && s.packages[p] == nil {
				s.packages[p] = r.read(p, p.GoFiles)
			}
			if _, searched := s.callsSystem[p]; !searched && !p.own() {
				s.callsSystem[p] = searchForSystemCalls(p)
			}
		}
	}
	return s
}

// reader collects what files refer to. It errs towards too much: a local name counts as the package's of the same spelling.
type reader struct {
	files   fs.FS
	list    *listing
	address *regexp.Regexp

	// These are about the file being read.
	code       *code
	importPath string
	imports    map[string]string
	dotImports []string
}

func (r *reader) read(p *pkg, names []string) *code {
	r.code = &code{refers: map[symbol][]symbol{}}
	r.importPath = p.ImportPath
	for _, name := range names {
		text, err := fs.ReadFile(r.files, path.Join(p.folder, name))
		if err != nil {
			r.code.broken = true
			continue
		}
		r.readFile(text)
	}
	return r.code
}

func (r *reader) readFile(text []byte) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		r.code.broken = true
		return
	}
	r.readImports(file)
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			r.function(decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if values, ok := spec.(*ast.ValueSpec); ok {
					r.variables(values)
				}
			}
		}
	}
}

func (r *reader) readImports(file *ast.File) {
	r.imports = map[string]string{}
	r.dotImports = nil
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		name := path.Base(importPath)
		if p := r.list.packages[importPath]; p != nil {
			name = p.Name
		}
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name == "." {
			r.dotImports = append(r.dotImports, importPath)
		}
		r.imports[name] = importPath
	}
}

func (r *reader) function(decl *ast.FuncDecl) {
	owner := symbol{r.importPath, decl.Name.Name}
	switch {
	case decl.Body == nil:
		return
	case decl.Recv != nil:
		owner.importPath = ""
	case owner.name == "TestMain":
		owner.name = startUp
	}
	r.walk(decl.Body, owner, owner)
}

// variables reads a declaration. The calls in it run at start-up; the rest only when the variable is used.
func (r *reader) variables(spec *ast.ValueSpec) {
	for _, name := range spec.Names {
		for _, value := range spec.Values {
			r.walk(value, symbol{r.importPath, name.Name}, symbol{r.importPath, startUp})
		}
	}
}

// walk notes what a piece of code refers to as owner's, and what its calls refer to as caller's.
func (r *reader) walk(root ast.Node, owner, caller symbol) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			r.walk(node.Body, owner, owner)
			return false
		case *ast.CallExpr:
			r.call(node, owner, caller)
			return false
		case *ast.CompositeLit:
			r.literal(node, owner, caller)
			return false
		case *ast.SelectorExpr:
			r.refer(owner, symbol{name: node.Sel.Name})
			if importPath := r.importOf(node.X); importPath != "" {
				r.refer(owner, symbol{importPath, node.Sel.Name})
			}
			r.walk(node.X, owner, caller)
			return false
		case *ast.Ident:
			r.refer(owner, symbol{r.importPath, node.Name})
			for _, importPath := range r.dotImports {
				r.refer(owner, symbol{importPath, node.Name})
			}
		case *ast.BasicLit:
			if found := r.address.FindStringSubmatch(node.Value); found != nil {
				r.code.ports = append(r.code.ports, found[1])
			}
		}
		return true
	})
}

func (r *reader) call(call *ast.CallExpr, owner, caller symbol) {
	selector, isSelector := call.Fun.(*ast.SelectorExpr)
	defers := isSelector && r.importOf(selector.X) == "sync" // as sync.OnceValue does
	if defers {
		for _, arg := range call.Args {
			r.walk(arg, owner, caller)
		}
		return
	}
	r.walk(call.Fun, caller, caller)
	for _, arg := range call.Args {
		r.walk(arg, caller, caller)
	}
}

// literal reads a composite literal. A function in a struct's field runs only if a field of that name is used.
func (r *reader) literal(literal *ast.CompositeLit, owner, caller symbol) {
	_, isLocal := literal.Type.(*ast.Ident)
	_, isImported := literal.Type.(*ast.SelectorExpr)
	if isImported {
		r.walk(literal.Type, owner, caller)
	}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && (isLocal || isImported) {
			if field, ok := pair.Key.(*ast.Ident); ok {
				r.walk(pair.Value, symbol{name: field.Name}, caller)
				continue
			}
		}
		r.walk(element, owner, caller)
	}
}

func (r *reader) importOf(expr ast.Expr) string {
	if name, ok := expr.(*ast.Ident); ok {
		return r.imports[name.Name]
	}
	return ""
}

func (r *reader) refer(owner, target symbol) {
	r.code.refers[owner] = append(r.code.refers[owner], target)
}
