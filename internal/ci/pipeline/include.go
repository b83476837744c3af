package pipeline

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/manifest/document"
)

// maxIncludes is GitLab's own limit.
const maxIncludes = 150

// installer is the template in hushrun's own snippet, which may be included from a server.
const installer = ".hushrun"

// configuration is a .gitlab-ci.yml with its local includes merged in.
type configuration struct {
	root  *document.Node
	files []*document.File
	// unread names an include that may add to any job. doubt names one that does so for some runs only.
	unread, doubt string
	// unreadable lists the repository's files that couldn't be read. partlyKnown says that files from elsewhere are included.
	unreadable  []string
	partlyKnown bool
	jobs        map[string]*document.Node // with extends applied
	left        budget
}

// include merges a file into the configuration, over the files that it includes.
func (c *configuration) include(r *Reader, file string, conditional bool) {
	root := r.root(file)
	if root == nil || len(c.files) > maxIncludes {
		c.unread = cmp.Or(c.unread, file)
		c.unreadable = append(c.unreadable, file)
		return
	}
	if slices.Contains(c.files, root.File) {
		return
	}
	c.files = append(c.files, root.File)
	for _, entry := range root.Get("include").List() {
		local := cmp.Or(entry.String(), entry.Get("local").String())
		if local == "" || strings.Contains(local, "://") || strings.Contains(local, "$") {
			source := cmp.Or(entry.Get("remote"), entry.Get("template"), entry.Get("component"), entry.Get("project"))
			name := cmp.Or(local, source.String(), "a file")
			c.partlyKnown = true
			if !onlyAddsJobs(name) {
				c.unread = cmp.Or(c.unread, name)
			}
			continue
		}
		files := []string{path.Clean(strings.TrimPrefix(local, "/"))}
		if strings.Contains(local, "*") {
			// To GitLab, **.yml means at any depth and **/*.yml only below.
			pattern := strings.NewReplacer("**/", "*/**/", "**", "**/*").Replace(files[0])
			files, _ = doublestar.Glob(r.fsys, pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
			slices.Sort(files)
		}
		for _, file := range files {
			c.include(r, file, conditional || entry.Get("rules").Set())
		}
	}
	for key := range root.Entries {
		reachesOtherJobs := isKeyword(key) || strings.HasPrefix(key, ".") || c.root.Get(key) != nil
		if conditional && key != "include" && key != "stages" && reachesOtherJobs {
			c.doubt = file
		}
	}
	c.root = document.Merge(c.root, root)
}

// onlyAddsJobs knows the includes that change no other job: GitLab's own scanners and components, and hushrun's installer.
func onlyAddsJobs(name string) bool {
	host, project, _ := strings.Cut(name, "/")
	ownServer := host == "gitlab.com" || strings.Contains(host, "CI_SERVER_")
	if ownServer && (strings.HasPrefix(project, "components/") || strings.HasPrefix(project, "gitlab-org/components/")) {
		return true
	}
	return host == "Security" || host == "Jobs" || name == "Code-Quality.gitlab-ci.yml" || strings.Contains(name, "hushrun")
}

// job returns a job or template with its extends applied.
func (c *configuration) job(name string, depth int) *document.Node {
	if job, ok := c.jobs[name]; ok {
		return job
	}
	own := c.root.Get(name)
	if own == nil || depth > maxNesting || !c.left.spend() {
		return nil
	}
	var base *document.Node
	for _, parent := range own.Get("extends").Strings() {
		template := c.job(parent, depth+1)
		if template == nil && parent != installer {
			c.unread = cmp.Or(c.unread, parent)
		}
		base = document.Merge(base, template)
	}
	c.jobs[name] = document.Merge(base, own)
	return c.jobs[name]
}

// resolve follows a !reference. One that leads nowhere is returned as it is.
func (c *configuration) resolve(n *document.Node) *document.Node {
	for range maxNesting {
		if !n.Is(document.Reference) || len(n.Items) == 0 {
			break
		}
		target := c.job(n.Items[0].Text, 0)
		for _, key := range n.Items[1:] {
			target = target.Get(key.Text)
		}
		if target == nil {
			break
		}
		n = target
	}
	return n
}

// flatten returns the items of a list whose items may be lists and references.
func (c *configuration) flatten(n *document.Node, depth int) []*document.Node {
	n = c.resolve(n)
	if !n.Is(document.List) || depth > maxNesting {
		return n.List()
	}
	var items []*document.Node
	for _, item := range n.Items {
		if !c.left.spend() {
			return nil
		}
		items = append(items, c.flatten(item, depth+1)...)
	}
	return items
}
