package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// maxChecksums is how much of a checksums file is read: forty times a whole release's.
const maxChecksums = 64 << 10

func fetchListing(ctx context.Context, folder string) ([]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, folder+"/"+Checksums, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, folder, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%w at %s: %s gave status %d", ErrUnreachable, folder, Checksums, response.StatusCode)
	}
	listed := readListing(response.Body)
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
	return readListing(file)
}

// readListing returns the names of hushrun's files in a checksums file.
func readListing(r io.Reader) (names []string) {
	text, _ := io.ReadAll(io.LimitReader(r, maxChecksums))
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if fields := strings.Fields(line); len(fields) == 2 && len(fields[0]) == 64 && isReleaseFile(fields[1]) && isPlain(fields[1]) {
			names = append(names, fields[1])
		}
	}
	return names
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
