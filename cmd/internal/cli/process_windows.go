package cli

// refuseSuspension does nothing: a console does not suspend its processes.
func refuseSuspension() {}
