package openvox

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/javaregex"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

var (
	httpMethods = []string{"get", "post", "put", "delete", "head"}

	dottedName    = regexp.MustCompile(`^(\w[-\w]*\.)+[-\w]+$`)
	opaqueName    = regexp.MustCompile(`^\w[-.@\w]*$`)
	wildcardName  = regexp.MustCompile(`^\*(\.\w[-\w]*)*$`)
	backreference = regexp.MustCompile(`\$(\d+)`)
)

func (r *render) authConf(ca authority) string {
	var rules conffile.List
	taken := map[string]string{denyAll.name: "a built-in rule"}
	for _, builtin := range builtinRules(ca) {
		rules = append(rules, builtin.at(defaultOrder))
		taken[builtin.name] = "a built-in rule"
	}
	for i, custom := range r.spec.PuppetServer.AuthorizationRules {
		at := r.at.child("puppetserver.authorizationRules").index(i)
		if other, ok := taken[custom.Name]; ok {
			at.child("name").invalid("%s is also the name of %s; choose another", quote(custom.Name), other)
		}
		taken[custom.Name] = at.path
		order := cmp.Or(custom.SortOrder, defaultOrder)
		if order < 1 || order > lastOrder {
			at.child("sortOrder").invalid("is %d; use a number from 1 to %d", order, lastOrder)
		}
		rules = append(rules, customRule(at, custom).at(order))
	}
	rules = append(rules, denyAll.at(lastOrder))
	return conffile.HOCON(conffile.Of("authorization", conffile.Of("version", int32(1)).With("rules", rules)))
}

func customRule(at field, spec v1alpha1.AuthorizationRule) rule {
	match := at.child("matchRequest")
	out := rule{
		name:      at.child("name").hoconText(spec.Name),
		matchType: match.child("type").oneOf(ptr.Deref(spec.MatchRequest.Type, byPrefix), byPrefix, byRegex),
		path:      spec.MatchRequest.Path,
		methods:   spec.MatchRequest.Method,
	}
	checkRequestPath(match.child("path"), out.path, out.matchType)
	for i, method := range out.methods {
		if !slices.Contains(httpMethods, strings.ToLower(method)) {
			match.child("method").index(i).invalid("is %s; use one of %s", quote(method), strings.Join(httpMethods, ", "))
		}
	}
	groups := 0
	if out.matchType == byRegex {
		var err error
		if groups, err = javaregex.Groups(out.path); err != nil {
			match.child("path").invalid("is not a usable Java regular expression: %v", err)
			return out
		}
	}

	switch named := spec.Allow != "" || spec.Deny != ""; {
	case spec.AllowUnauthenticated && named:
		at.child("allowUnauthenticated").invalid("cannot be combined with allow or deny; remove it or them")
	case spec.AllowUnauthenticated:
		out.who = unauthenticated
	case !named:
		at.invalid("needs allow, deny or allowUnauthenticated")
	}
	if spec.Allow != "" {
		checkClients(at.child("allow"), spec.Allow, groups)
		out.who = out.who.With("allow", spec.Allow)
	}
	if spec.Deny != "" {
		checkClients(at.child("deny"), spec.Deny, groups)
		out.who = out.who.With("deny", spec.Deny)
		// The server compares such a name, whole and as written, with the
		// lower-cased labels of a certname. The deny would let everyone pass.
		if name := spec.Deny; opaqueName.MatchString(name) && !dottedName.MatchString(name) &&
			(strings.Contains(name, ".") || name != strings.ToLower(name)) {
			at.child("deny").invalid("the server would never match %s; write it in lower case if it has no dot, or else as /^regex$/", quote(name))
		}
	}
	return out
}

// checkRequestPath refuses a path that the server would load but never match,
// which would void a deny.
func checkRequestPath(at field, path, matchType string) {
	if !at.required(path) || !at.check(conffile.CheckPrintable(path)) || !at.check(conffile.CheckHOCON(path)) {
		return
	}
	switch {
	case path != strings.TrimSpace(path):
		at.invalid("starts or ends with a space, so the rule would never match; remove it")
	case matchType != byPrefix:
	case !strings.HasPrefix(path, "/"):
		at.invalid("is %s, which no request's path begins with; start it with /, or use type regex", quote(path))
	case strings.Contains(path, "?"):
		at.invalid("is %s, but a request's path holds no query; remove it from the ? on, or use type regex", quote(path))
	}
}

// checkClients checks an allow or a deny of a rule whose path has so many
// capturing groups.
func checkClients(at field, clients string, groups int) {
	if !at.check(conffile.CheckPrintable(clients)) || !at.check(conffile.CheckHOCON(clients)) {
		return
	}
	references := backreference.FindAllStringSubmatch(clients, -1)
	for _, m := range references {
		if n, err := strconv.Atoi(m[1]); err != nil || m[1][0] == '0' || n > groups {
			at.invalid("%s names no group of matchRequest.path, which has %d; use type regex and count groups from $1", quote(m[0]), groups)
			return
		}
	}
	// The server fills in the references, and then reads what results.
	filled := backreference.ReplaceAllString(clients, "a")
	switch {
	case opaqueName.MatchString(filled), wildcardName.MatchString(filled):
	case len(filled) <= 2 || filled[0] != '/' || !strings.HasSuffix(filled, "/"):
		at.invalid("is %s; use *, one certname, *.domain, a $1 form or /regex/", quote(clients))
	case len(references) > 0 && clients != strings.ToLower(clients):
		at.invalid("the server lower-cases a /regex/ that holds a $1; write it without capital letters")
	default:
		if _, err := javaregex.Groups(filled[1 : len(filled)-1]); err != nil {
			at.invalid("is not a usable Java regular expression: %v", err)
		}
	}
}
