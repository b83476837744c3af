package source

import "time"

// stamp is the stat data that shows whether a file has changed. ctime is what
// catches an edit that keeps the size and puts the mtime back.
type stamp struct {
	size         int64
	inode        uint64
	mtime, ctime int64  // nanoseconds since 1970
	mode         uint32 // as in st_mode
}

const (
	typeMask      = 0o170000
	typeDirectory = 0o040000
	typeFile      = 0o100000
	typeLink      = 0o120000
	ownerExecutes = 0o100
)

// A file can change twice within one tick of its file system's clock and keep
// its stamp. Linux ticks every 10 ms at the slowest and Windows every 16 ms;
// file systems that keep no fractions tick every second or two.
const (
	fineTick   = 25 * time.Millisecond
	coarseTick = 3 * time.Second
)

func (s stamp) kind() uint32 { return s.mode & typeMask }

func (s stamp) coarse() bool { return s.ctime%int64(10*time.Millisecond) == 0 }

// youngAt reports whether a stamp that was taken after now could hide a later change.
func (s stamp) youngAt(now int64) bool {
	tick := int64(fineTick)
	if s.coarse() {
		tick = int64(coarseTick)
	}
	return s.ctime > now-tick || s.mtime > now-tick && s.mtime < now+tick
}

// vouchesForNames reports whether a directory with this stamp is sure to get
// another when its names change. FAT, which is coarse, doesn't see to that.
func (s stamp) vouchesForNames() bool { return directoriesAreStamped && !s.coarse() }
