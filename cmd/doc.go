// Package cmd has no code. Its tests use the two programs below it as a person
// would, mostly through the scripts in testdata.
package cmd
