package db

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/team/api"
)

// all returns a query's rows. fields gives the destinations of a row's columns.
func all[T any](q querier, fields func(*T) []any, text string, args ...any) ([]T, error) {
	rows, err := q.query(text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var list []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		list = append(list, row)
	}
	return list, rows.Err()
}

// one returns a query's first row, or sql.ErrNoRows.
func one[T any](q querier, fields func(*T) []any, text string, args ...any) (row T, err error) {
	list, err := all(q, fields, text, args...)
	switch {
	case err != nil:
		return row, err
	case len(list) == 0:
		return row, sql.ErrNoRows
	}
	return list[0], nil
}

func column[T any](value *T) []any { return []any{value} }

// orElse turns sql.ErrNoRows into refusal.
func orElse(err, refusal error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return refusal
	}
	return err
}

// hash is what is kept of a token, link or cookie. Each has 130 random bits,
// so a fast hash is enough.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// optional stores a zero value as NULL.
func optional[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// millis scans Unix milliseconds, or NULL as the zero time.
type millis struct{ *time.Time }

func (m millis) Scan(value any) error {
	if ms, ok := value.(int64); ok {
		*m.Time = time.UnixMilli(ms).UTC()
	}
	return nil
}

// jsonColumn scans a column of JSON text. Empty text is the zero value.
type jsonColumn[T any] struct{ value *T }

func (c jsonColumn[T]) Scan(value any) error {
	text, ok := value.(string)
	switch {
	case !ok:
		return fmt.Errorf("a JSON column holds a %T", value)
	case text == "", text == "{}":
		return nil
	}
	return json.Unmarshal([]byte(text), c.value)
}

func toJSON[T api.Policy | Job | check.Result](value T) string {
	text, _ := json.Marshal(value) // these types hold nothing that can't be marshalled
	return string(text)
}
