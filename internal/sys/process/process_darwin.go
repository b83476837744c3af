package process

import "golang.org/x/sys/unix"

// Find returns the process with the given id.
func Find(id int) Process {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil {
		return Process{}
	}
	const stopped = 4 // SSTOP
	return Process{
		ID:             int(info.Proc.P_pid),
		Parent:         int(info.Eproc.Ppid),
		Group:          int(info.Eproc.Pgid),
		Suspended:      info.Proc.P_stat == stopped,
		IgnoredSignals: uint64(info.Proc.P_sigignore),
		Name:           unix.ByteSliceToString(info.Proc.P_comm[:]),
	}
}

// ids lists every process.
func ids() (all []int) {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range infos {
		all = append(all, int(infos[i].Proc.P_pid))
	}
	return all
}
