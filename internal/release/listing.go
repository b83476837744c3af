package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// maxChecksums is how much of a checksums file is read: forty times a whole release's.
const maxChecksums = 64 << 10

// get returns the first limit bytes at an address. Its errors are ErrUnreachable.
func get(ctx context.Context, address string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, address, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%w: %s gave status %d", ErrUnreachable, address, response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit))
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, address, err)
	}
	return data, nil
}

func fetchListing(ctx context.Context, folder string) ([]string, error) {
	data, err := get(ctx, folder+"/"+Checksums, maxChecksums)
	if err != nil {
		return nil, err
	}
	listed := names(data)
	if len(listed) == 0 {
		return nil, fmt.Errorf("%w at %s: %s lists none of hushrun's files", ErrUnreachable, folder, Checksums)
	}
	return listed, nil
}

func localListing(folder string) []string {
	file, err := os.Open(filepath.Join(folder, Checksums))
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxChecksums)) // what can't be read lists nothing
	return names(data)
}

// sums yields each of hushrun's files in a checksums file, with its SHA-256.
func sums(checksums []byte) iter.Seq2[string, string] {
	return func(yield func(name, sum string) bool) {
		for line := range strings.Lines(strings.TrimPrefix(string(checksums), "\ufeff")) {
			fields := strings.Fields(line)
			isEntry := len(fields) == 2 && len(fields[0]) == 64 && isReleaseFile(fields[1]) && isPlain(fields[1])
			if isEntry && !yield(fields[1], fields[0]) {
				return
			}
		}
	}
}

func names(checksums []byte) (listed []string) {
	for name := range sums(checksums) {
		listed = append(listed, name)
	}
	return listed
}

func isPlain(name string) bool {
	return strings.Trim(name, alphanumeric+"-._") == "" && !strings.HasPrefix(name, ".")
}

func isReleaseFile(name string) bool {
	return name == Checksums || name == "install.sh" || name == "install.ps1" ||
		strings.HasSuffix(name, ".tgz") || strings.HasPrefix(name, "hushrun") && strings.HasSuffix(name, ".tar.gz")
}

func packageIn(listed []string) string {
	for _, name := range listed {
		if strings.HasPrefix(name, "hushrun-") && strings.HasSuffix(name, ".tgz") {
			return name
		}
	}
	return ""
}
