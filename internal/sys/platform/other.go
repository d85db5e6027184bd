//go:build !darwin && !maclike

package platform

// Mac is not set on other systems.
const Mac = false
