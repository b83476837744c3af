package db

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// All returns a query's rows. fields gives the destinations of a row's columns.
func All[T any](q Querier, fields func(*T) []any, text string, args ...any) ([]T, error) {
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

// One returns a query's first row, or sql.ErrNoRows.
func One[T any](q Querier, fields func(*T) []any, text string, args ...any) (row T, err error) {
	list, err := All(q, fields, text, args...)
	switch {
	case err != nil:
		return row, err
	case len(list) == 0:
		return row, sql.ErrNoRows
	}
	return list[0], nil
}

// Column is the fields of a row that has one column.
func Column[T any](value *T) []any { return []any{value} }

// OrElse turns sql.ErrNoRows into refusal.
func OrElse(err, refusal error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return refusal
	}
	return err
}

// Optional stores a zero value as NULL.
func Optional[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// scanner makes a function the destination of a column.
type scanner func(value any) error

func (s scanner) Scan(value any) error { return s(value) }

// Millis scans Unix milliseconds, or NULL as the zero time.
func Millis(into *time.Time) sql.Scanner {
	return scanner(func(value any) error {
		if ms, ok := value.(int64); ok {
			*into = time.UnixMilli(ms).UTC()
		}
		return nil
	})
}

// JSON scans a column of JSON text. Empty text is the zero value.
func JSON[T any](into *T) sql.Scanner {
	return scanner(func(value any) error {
		if value == "" {
			return nil
		}
		return json.Unmarshal([]byte(fmt.Sprint(value)), into)
	})
}

// Marks returns the placeholders of count arguments, such as "$2, $3" for two from 2.
func Marks(from, count int) string {
	marks := make([]string, count)
	for i := range marks {
		marks[i] = "$" + strconv.Itoa(from+i)
	}
	return strings.Join(marks, ", ")
}
