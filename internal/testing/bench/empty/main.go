// Empty is the baseline for start-up: a Go program that does nothing.
package main

func main() {}
