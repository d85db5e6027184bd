// Package survival tests what the two real programs must live through: SIGKILL
// at any instant, input past every limit, lost file events, and the home folder
// of an earlier release.
package survival
