//go:build darwin || maclike

package platform

// Mac is set where file events come from kqueue, there is no /proc, paths ignore case,
// and some folders open only with the user's consent.
const Mac = true
