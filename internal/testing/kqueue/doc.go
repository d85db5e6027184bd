// Package kqueue lets fsnotify's kqueue back end, which macOS uses, run on Linux.
//
// It proves fsnotify's logic and ours, and nothing about Apple's kernel. It stands in
// for golang.org/x/sys/unix, with only the calls that the back end makes, and builds
// them on inotify. Command graft joins the two, for `make test-kqueue`.
package kqueue
