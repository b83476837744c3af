// Package outputs packs the files that a check wrote into a bundle, and puts
// them back. A bundle may come from anyone, so nothing in it is trusted.
// docs/formats.md describes it.
package outputs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/pierrec/lz4/v4"
)

// magic ends a bundle. The index comes last too, so that packing needs no seek.
const magic = "hushrun outputs 1\n"

// The limits of one bundle, unpacked.
const (
	maxFiles = 20_000
	maxBytes = 1 << 30
	maxPath  = 1024
	maxIndex = 8 << 20
)

// frameBytes is the size at which a frame takes no further file. Frames unpack
// side by side. It is also the size of a block.
const frameBytes = 1 << 20

var (
	errMalformed = errors.New("the bundle is malformed")
	errTooMany   = fmt.Errorf("there are over %d files", maxFiles)
	errTooLarge  = fmt.Errorf("they are over %d MiB", maxBytes>>20)
)

// file is a regular file of a bundle.
type file struct {
	path       string // from the repository's root, with slashes
	size       int64
	executable bool
}

// frame is a run of files whose bytes are compressed together.
type frame struct {
	files          []file
	offset, stored int64
}

func (f frame) size() (size int64) {
	for _, file := range f.files {
		size += file.size
	}
	return size
}

func encodeIndex(frames []frame) (index []byte) {
	for _, f := range frames {
		index = binary.AppendUvarint(binary.AppendUvarint(index, uint64(f.stored)), uint64(len(f.files)))
		for _, file := range f.files {
			sizeAndMode := uint64(file.size) << 1
			if file.executable {
				sizeAndMode |= 1
			}
			index = binary.AppendUvarint(binary.AppendUvarint(index, sizeAndMode), uint64(len(file.path)))
			index = append(index, file.path...)
		}
	}
	return index
}

// parseIndex checks the limits, that the frames fill exactly stored bytes, and
// that the paths ascend, so that none comes twice.
func parseIndex(index []byte, stored int64) (frames []frame, err error) {
	number := func(limit int64, over error) int64 {
		value, n := binary.Uvarint(index)
		switch {
		case err != nil:
		case n <= 0:
			err = errMalformed
		case value > uint64(limit):
			err = over
		default:
			index = index[n:]
			return int64(value)
		}
		return 0
	}
	var offset, count, total int64
	last := ""
	for len(index) > 0 && err == nil {
		f := frame{offset: offset, stored: number(stored-offset, errMalformed)}
		for range number(maxFiles-count, errTooMany) {
			sizeAndMode := number((maxBytes-total)<<1|1, errTooLarge)
			length := number(maxPath, errMalformed)
			if err != nil {
				return nil, err
			}
			if length > int64(len(index)) || string(index[:length]) <= last {
				return nil, errMalformed
			}
			last = string(index[:length])
			index = index[length:]
			f.files = append(f.files, file{last, sizeAndMode >> 1, sizeAndMode&1 == 1})
			count++
			total += sizeAndMode >> 1
		}
		if err == nil && len(f.files) == 0 {
			err = errMalformed
		}
		frames = append(frames, f)
		offset += f.stored
	}
	if err == nil && offset != stored {
		err = errMalformed
	}
	return frames, err
}

// readIndex returns the frames of a bundle of the given size.
func readIndex(bundle io.ReaderAt, size int64) ([]frame, error) {
	trailer := make([]byte, 4+len(magic))
	end := size - int64(len(trailer))
	if _, err := bundle.ReadAt(trailer, end); err != nil || !bytes.HasSuffix(trailer, []byte(magic)) {
		return nil, errors.New("the bundle is in a format that this version doesn't read")
	}
	start := end - int64(binary.BigEndian.Uint32(trailer))
	if start < 0 {
		return nil, errMalformed
	}
	index, err := io.ReadAll(io.LimitReader(lz4.NewReader(io.NewSectionReader(bundle, start, end-start)), maxIndex+1))
	if err != nil || len(index) > maxIndex {
		return nil, errMalformed
	}
	return parseIndex(index, start)
}

// compress writes one LZ4 frame of what fill writes. The blob's SHA-256 makes LZ4's own checksum needless.
func compress(w io.Writer, fill func(io.Writer) error) error {
	encoder := lz4.NewWriter(w)
	if err := encoder.Apply(lz4.BlockSizeOption(frameBytes), lz4.ChecksumOption(false)); err != nil {
		return err
	}
	return errors.Join(fill(encoder), encoder.Close())
}
