package web

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/server/state"
)

const defaultDays = 30

// Org returns the path of the member's organization.
func (p *page) Org() string { return "/o/" + p.Member.Org }

// Here returns the path of this page.
func (p *page) Here() string { return p.path }

// Repository returns the path of a repository's page.
func (p *page) Repository(id int64) string { return fmt.Sprintf("%s/repositories/%d", p.Org(), id) }

// Check returns the path of a check's page.
func (p *page) Check(repo int64, name string) string { return p.Repository(repo) + "/checks/" + name }

// Result returns the path of a result's page.
func (p *page) Result(repo, seq int64) string {
	return fmt.Sprintf("%s/results/%d", p.Repository(repo), seq)
}

// Days is how many days the page covers, today included.
func (p *page) Days() int {
	if days, _ := strconv.Atoi(p.FormValue("days")); days == 7 || days == 90 {
		return days
	}
	return defaultDays
}

// SameDays is the query that keeps another page to the same days.
func (p *page) SameDays() string {
	if p.Days() == defaultDays {
		return ""
	}
	return "?days=" + strconv.Itoa(p.Days())
}

func (s *Site) since(p *page) state.Day { return s.DB.Today() - state.Day(p.Days()) + 1 }

// with returns the address of this page's first part, with parameters changed.
// They are given as names and values in turn.
func (p *page) with(changes ...string) string {
	query := url.Values{}
	for _, name := range []string{"days", "show", "by", "find", "code"} {
		query.Set(name, p.FormValue(name))
	}
	for change := range slices.Chunk(changes, 2) {
		query.Set(change[0], change[1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return strings.TrimSuffix(p.path+"?"+query.Encode(), "?")
}

// choice is one link of a switch.
type choice struct {
	Text, Link string
	Current    bool
}

// Choices returns a switch for a parameter. options is values and their texts in turn.
func (p *page) Choices(name string, options ...string) (choices []choice) {
	for option := range slices.Chunk(options, 2) {
		choices = append(choices, choice{option[1], p.with(name, option[0]), p.FormValue(name) == option[0]})
	}
	return choices
}

// pager links the parts of a long list. A link that doesn't apply is empty.
type pager struct{ First, Next, Anchor string }

// at leads the links to another element than #list, on a page with two lists.
func (links pager) at(anchor string) pager {
	links.Anchor = anchor
	return links
}

// pager takes the parameters that lead to the next part, if there is more.
func (p *page) pager(more bool, next ...string) pager {
	links := pager{Anchor: "list"}
	if p.Form.Has(next[0]) {
		links.First = p.with()
	}
	if more {
		links.Next = p.with(next...)
	}
	return links
}

// below reads the ID that a list, newest first, starts below.
func (p *page) below(name string) int64 {
	if id, err := strconv.ParseInt(p.FormValue(name), 10, 64); err == nil {
		return id
	}
	return math.MaxInt64
}

// shortList is how many rows a list starts with that isn't its page's subject.
const shortList = 10

// span says which rows of such a list to read, by the parameter that pages it. It has one more than is shown.
func (p *page) span(name string) state.Span {
	if p.Form.Has(name) {
		return state.Span{Before: p.below(name), Limit: state.PageSize + 1}
	}
	return state.Span{Before: math.MaxInt64, Limit: shortList + 1}
}

// spanned returns the rows to show of those that span picked. The list's element has the parameter's name as its id.
func spanned[T any](p *page, name string, list []T, id func(T) int64) ([]T, pager) {
	shown := p.span(name).Limit - 1
	if len(list) <= shown {
		return list, p.pager(false, name, "").at(name)
	}
	return list[:shown], p.pager(true, name, strconv.FormatInt(id(list[shown-1]), 10)).at(name)
}

// older pages a list that starts below the named parameter.
func older[T any](p *page, name string, list []T, id func(T) int64) pager {
	if len(list) < state.PageSize {
		return p.pager(false, name, "")
	}
	return p.pager(true, name, strconv.FormatInt(id(list[len(list)-1]), 10))
}

// offset reads, from a parameter, where a ranked list starts.
func (p *page) offset(name string) int {
	offset, _ := strconv.ParseUint(p.FormValue(name), 10, 24)
	return int(offset)
}

// lower pages a ranked list.
func (p *page) lower(name string, more bool) pager {
	return p.pager(more, name, strconv.Itoa(p.offset(name)+state.PageSize))
}

// ranked returns the part of a whole ranked list that the page shows, starting where the named parameter says.
func ranked[T any](p *page, name string, list []T) ([]T, pager) {
	rest := list[min(p.offset(name), len(list)):]
	return rest[:min(state.PageSize, len(rest))], p.lower(name, len(rest) > state.PageSize)
}

// sought keeps the rows whose text holds what the parameter "find" asks for, in any case.
func sought[T any](p *page, list []T, text func(T) string) []T {
	find := strings.ToLower(strings.TrimSpace(p.FormValue("find")))
	return slices.DeleteFunc(list, func(row T) bool { return !strings.Contains(strings.ToLower(text(row)), find) })
}
