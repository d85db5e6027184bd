package layers

import (
	"go/ast"
	"go/types"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/heartbeat/heartbeat/"

// mayImport lists, for each folder, the others that its packages may import.
// The folders of internal go by their own names, and a package may have an entry of its own.
var mayImport = map[string]string{
	"tick":        "",
	"sys":         "tick service/unit",
	"wake":        "tick sys",
	"service":     "sys",
	"harness":     "tick sys wake",
	"agent":       "tick sys wake harness service/unit",
	"daemon":      "tick sys agent service/unit",
	"notify":      "tick sys agent",
	"room":        "tick sys agent harness",
	"scheduler":   "tick sys agent harness daemon service/unit",
	"watchdog":    "tick sys agent harness daemon service/unit wake notify",
	"hook":        "tick sys agent harness wake room/briefing",
	"tick/client": "tick sys agent daemon",
	"status":      "tick sys agent harness daemon service/unit notify",
	"cluster":     "tick sys agent notify status",
	"cli":         "cluster tick sys agent harness daemon service notify room scheduler watchdog hook status",
	"cmd":         "cluster tick sys agent harness daemon service room scheduler watchdog hook status cli",
}

var load = sync.OnceValues(func() ([]*packages.Package, error) {
	mode := packages.NeedName | packages.NeedImports | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	return packages.Load(&packages.Config{Mode: mode}, module+"...")
})

// product returns our packages, less those that serve tests and packaging.
func product(t *testing.T) []*packages.Package {
	t.Helper()
	all, err := load()
	if err != nil || len(all) == 0 || packages.PrintErrors(all) > 0 {
		t.Fatalf("loaded %d packages: %v", len(all), err)
	}
	support := regexp.MustCompile(`^(testing|packaging)\b|(test|e2e|conformance|guest)$`)
	return slices.DeleteFunc(slices.Clone(all), func(p *packages.Package) bool { return support.MatchString(short(p.PkgPath)) })
}

func short(importPath string) string {
	return strings.TrimPrefix(strings.TrimPrefix(importPath, module), "internal/")
}

func within(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

func TestEachFolderImportsOnlyThoseBelowIt(t *testing.T) {
	for _, p := range product(t) {
		folder, _, _ := strings.Cut(short(p.PkgPath), "/")
		if _, own := mayImport[short(p.PkgPath)]; own {
			folder = short(p.PkgPath)
		}
		allowed, known := mayImport[folder]
		if !known {
			t.Errorf("%s has no place among the layers", p.PkgPath)
		}
		for imported := range p.Imports {
			ok := slices.ContainsFunc(append(strings.Fields(allowed), folder), func(f string) bool { return within(short(imported), f) })
			if strings.HasPrefix(imported, module) && !ok {
				t.Errorf("%s imports %s", short(p.PkgPath), short(imported))
			}
		}
	}
}

func TestTheClientLinksNoHarness(t *testing.T) {
	isHarness := func(name string) bool { return strings.HasPrefix(name, "harness/") }
	if !slices.ContainsFunc(linked(t, "cmd/heartbeat"), isHarness) || slices.ContainsFunc(linked(t, "tick/client"), isHarness) {
		t.Error(linked(t, "tick/client"))
	}
}

// linked returns every package that one of ours depends on.
func linked(t *testing.T, name string) (names []string) {
	t.Helper()
	roots, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps}, module+name)
	if err != nil {
		t.Fatal(err)
	}
	packages.Visit(roots, nil, func(p *packages.Package) { names = append(names, short(p.PkgPath)) })
	return names
}

func TestOnlyTheWatchdogLinksPageAndNotificationCode(t *testing.T) {
	heartbeat, watchdog := linked(t, "cmd/heartbeat"), linked(t, "cmd/watchdog")
	for _, heavy := range []string{"net/http", "html/template", "status/web", "notify/alert", "notify/ping", "cli/mcp", "cluster", "go.etcd.io/etcd/client/v3"} {
		if inHook, inWatchdog := slices.Contains(heartbeat, heavy), slices.Contains(watchdog, heavy); inHook || !inWatchdog {
			t.Errorf("%s: in heartbeat %v, in watchdog %v", heavy, inHook, inWatchdog)
		}
	}
}

func TestOnlyTickAssignsToItsState(t *testing.T) {
	stateTypes := strings.Fields("State Lease Tick Ledger Request Deliveries Delivery Attempt Hold Turn Failure Spending Timer Stray Pause Terms Turns Watch Streak Inbox Run JobRecord Backoff Echo Sharing Grant")
	inTick := 0
	for _, p := range product(t) {
		isStateField := func(node ast.Node) bool {
			selector, _ := node.(*ast.SelectorExpr)
			selection := p.TypesInfo.Selections[selector]
			if selection == nil || selection.Obj().Pkg() == nil || selection.Obj().Pkg().Path() != module+"tick" {
				return false
			}
			return slices.ContainsFunc(stateTypes, func(name string) bool {
				owner := selection.Obj().Pkg().Scope().Lookup(name)
				return owner != nil && slices.ContainsFunc(slices.Collect(owner.Type().Underlying().(*types.Struct).Fields()),
					func(field *types.Var) bool { return field == selection.Obj() })
			})
		}
		for _, target := range assigned(p.Syntax) {
			if !slices.ContainsFunc(slices.Collect(ast.Preorder(target)), isStateField) {
				continue
			}
			if short(p.PkgPath) == "tick" {
				inTick++
			} else {
				t.Errorf("%s assigns to %s", p.Fset.Position(target.Pos()), types.ExprString(target))
			}
		}
	}
	if inTick == 0 {
		t.Error("not even tick's own assignments were found")
	}
}

func assigned(files []*ast.File) (targets []ast.Expr) {
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch statement := node.(type) {
			case *ast.AssignStmt:
				targets = append(targets, statement.Lhs...)
			case *ast.IncDecStmt:
				targets = append(targets, statement.X)
			}
		}
	}
	return targets
}

func TestTheArchitecturePageNamesEveryPackageAndNoOther(t *testing.T) {
	all, err := load()
	page, readErr := os.ReadFile("../../../docs/architecture.md")
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	_, table, _ := strings.Cut(string(page), "\n## Packages\n")
	table, _, _ = strings.Cut(table, "\n## ")
	named := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| (`[^|]*) \\|").FindAllStringSubmatch(table, -1) {
		for name := range strings.SplitSeq(row[1], ", ") {
			named[path.Clean(strings.Trim(name, "`"))] = true
		}
	}
	for _, p := range all {
		if !named[short(p.PkgPath)] {
			t.Errorf("%s is not on the page", short(p.PkgPath))
		}
		delete(named, short(p.PkgPath))
	}
	for name := range named {
		t.Errorf("the page names %s, which is no package", name)
	}
}
