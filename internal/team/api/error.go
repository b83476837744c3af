package api

import (
	"errors"
	"fmt"
	"net/http"
)

// Error is a refusal, worded for the person who will read it.
type Error struct {
	Code   Code   `json:"code"`
	Cause  string `json:"cause"`
	Remedy string `json:"remedy,omitempty"`
}

// Code is the kind of an Error.
type Code string

// The kinds of refusal.
const (
	Invalid      Code = "invalid"       // the request makes no sense
	TooLarge     Code = "too_large"     // the body is over MaxBody
	BadToken     Code = "bad_token"     // unknown, expired or revoked
	BadSignature Code = "bad_signature" // absent, by another key, or used before
	Stale        Code = "stale"         // signed at a time too far from the server's
	Forbidden    Code = "forbidden"
	NotFound     Code = "not_found"
	Conflict     Code = "conflict"
	OverLimit    Code = "over_limit" // the month's results are used up
	TooFast      Code = "too_fast"
	Pending      Code = "pending"     // the sign-in isn't approved yet
	Unavailable  Code = "unavailable" // the fault isn't the caller's
)

// Refuse returns an Error with a formatted cause.
func Refuse(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Cause: fmt.Sprintf(format, args...)}
}

// Advise sets what the reader can do about e, and returns e.
func (e *Error) Advise(format string, args ...any) *Error {
	e.Remedy = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string {
	if e.Remedy == "" {
		return e.Cause
	}
	return e.Cause + ". " + e.Remedy
}

// Is reports whether err is an Error with the given code.
func Is(err error, code Code) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

// Status returns the HTTP status that goes with a code.
func (c Code) Status() int {
	switch c {
	case Invalid, Pending:
		return http.StatusBadRequest
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case BadToken, BadSignature, Stale:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case Conflict:
		return http.StatusConflict
	case OverLimit:
		return http.StatusPaymentRequired
	case TooFast:
		return http.StatusTooManyRequests
	}
	return http.StatusServiceUnavailable
}
