// Package layers tests the rules by which the module's packages depend on each
// other. They are explained in docs/architecture.md.
package layers
