// Prints, as a line of JSON each, the calls of fmt.Errorf and errors.New in the given folders.
package main

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

type site struct {
	Path     string  `json:"path"`
	Line     int     `json:"line"`
	Function string  `json:"function"`
	Error    string  `json:"error"`
	Message  *string `json:"message"`
}

var (
	files  = token.NewFileSet()
	output = json.NewEncoder(os.Stdout)
)

func main() {
	for _, folder := range os.Args[1:] {
		if err := filepath.WalkDir(folder, visit); err != nil {
			log.Fatal(err)
		}
	}
}

func visit(path string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	if entry.Name() == "testdata" || entry.Name() == "vendor" {
		return filepath.SkipDir
	}
	if entry.IsDir() || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
		return nil
	}
	file, err := parser.ParseFile(files, path, nil, 0)
	if err != nil {
		return err
	}
	for _, declaration := range file.Decls {
		switch each := declaration.(type) {
		case *ast.FuncDecl:
			report(path, functionName(each), each)
		case *ast.GenDecl:
			for _, spec := range each.Specs {
				if variables, ok := spec.(*ast.ValueSpec); ok {
					for index, value := range variables.Values {
						report(path, variables.Names[index].Name, value)
					}
				}
			}
		}
	}
	return nil
}

func functionName(function *ast.FuncDecl) string {
	owner := ""
	if function.Recv != nil {
		ast.Inspect(function.Recv.List[0].Type, func(node ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok && owner == "" {
				owner = name.Name + "."
			}
			return true
		})
	}
	return owner + function.Name.Name
}

func report(path, function string, within ast.Node) {
	ast.Inspect(within, func(node ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			return true
		}
		if name := callee(call); name == "fmt.Errorf" || name == "errors.New" {
			found := site{path, files.PositionFor(call.Pos(), false).Line, function, name, nil}
			if literal, ok := call.Args[0].(*ast.BasicLit); ok {
				message, _ := strconv.Unquote(literal.Value)
				found.Message = &message
			}
			output.Encode(found)
		}
		return true
	})
}

func callee(call *ast.CallExpr) string {
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
		if pkg, ok := selector.X.(*ast.Ident); ok && pkg.Obj == nil {
			return pkg.Name + "." + selector.Sel.Name
		}
	}
	return ""
}
