// Manual writes the man page and the shell completions of installed programs.
//
// It asks the programs themselves, so what it writes has their installed names,
// and they link nothing for its sake.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: manual SHARE-FOLDER PROGRAM...")
		os.Exit(2)
	}
	share, programs := os.Args[1], os.Args[2:]
	for _, program := range programs {
		if err := errors.Join(writePage(share, program, programs), writeCompletions(share, program)); err != nil {
			fmt.Fprintln(os.Stderr, "manual:", err)
			os.Exit(1)
		}
	}
}

func writePage(share, program string, all []string) error {
	commands, err := readHelp(program)
	if err != nil {
		return err
	}
	var others []string
	for _, other := range all {
		if other != program {
			others = append(others, filepath.Base(other))
		}
	}
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, err = z.Write([]byte(render(commands, others)))
	if err := errors.Join(err, z.Close()); err != nil {
		return err
	}
	return write(filepath.Join(share, "man/man1", filepath.Base(program)+".1.gz"), packed.Bytes())
}

func writeCompletions(share, program string) error {
	name := filepath.Base(program)
	for shell, file := range map[string]string{
		"bash": "bash-completion/completions/" + name,
		"zsh":  "zsh/site-functions/_" + name,
		"fish": "fish/vendor_completions.d/" + name + ".fish",
	} {
		script, err := output(program, "completion", shell)
		if err != nil {
			return err
		}
		if err := write(filepath.Join(share, file), script); err != nil {
			return err
		}
	}
	return nil
}

func output(program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return out, nil
}

func write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
