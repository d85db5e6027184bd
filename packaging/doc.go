// Package packaging holds the tests of what `make dist` builds. They have the
// build tag dist; run them with `make test-install`.
package packaging
