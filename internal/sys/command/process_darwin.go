package command

// awaitExit has nothing to do, since waiting for a process takes no descriptor here.
func awaitExit(int) {}
