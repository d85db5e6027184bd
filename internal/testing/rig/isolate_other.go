//go:build !linux

package rig

import "errors"

func isolate() error { return errors.New("only Linux has namespaces") }
