package process

import "golang.org/x/sys/unix"

// Find returns the process with the given id.
func Find(id int) Process {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil {
		return Process{}
	}
	return processOf(info)
}

// Group returns the processes in this one's process group.
func Group() (members []Process) {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", unix.Getpgrp())
	for i := range infos {
		members = append(members, processOf(&infos[i]))
	}
	return members
}

func processOf(info *unix.KinfoProc) Process {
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
