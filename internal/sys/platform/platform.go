// Package platform says whether to behave as on a Mac, for code that builds anywhere.
// The build tag maclike turns that on for tests on Linux.
package platform
