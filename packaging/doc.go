// Package packaging holds the tests of what `make dist` builds. Run them with
// `make test-install`.
package packaging
