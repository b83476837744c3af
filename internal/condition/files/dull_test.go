package files

import "testing"

func FuzzListOfSearchedFiles(f *testing.F) {
	f.Add(append([]byte{7: 1}, make([]byte, hashSize+recordSize)...))
	f.Fuzz(func(t *testing.T, list []byte) {
		if sought, records := splitList(list); len(records)%recordSize != 0 || len(sought)*hashSize+len(records) > len(list) {
			t.Errorf("%d bytes hold %d names and %d bytes of records", len(list), len(sought), len(records))
		}
	})
}
