package openvox

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/openvox/v1alpha1"
)

var databaseURL = regexp.MustCompile(`^https://(?:\w[-\w.]*|\[[[:xdigit:]:.]+\])(?::(\d{1,5}))?$`)

func (r *render) puppetDBConf() string {
	var urls []string
	listed, at := r.spec.PuppetDB.ServerURLs, r.at.child("puppetdb")
	for i, url := range listed {
		urls = append(urls, serverURL(at.child("serverUrls").index(i), url))
	}
	if r.spec.DatabaseRef != "" {
		if len(listed) > 0 {
			at.invalid("and spec.databaseRef are mutually exclusive; remove one")
		}
		urls = []string{r.publishedURL()}
	}
	main := conffile.Section{Name: "main"}
	if len(urls) > 0 {
		at.set(&main, "server_urls", strings.Join(urls, ","))
	}
	at.set(&main, "soft_write_failure", "true")
	return conffile.INI(main)
}

// publishedURL returns the address in the status of the Config's Database.
func (r *render) publishedURL() string {
	ref := Ref{v1alpha1.KindDatabase, r.spec.DatabaseRef}
	obj := r.lookUp(r.at.child("databaseRef"), ref)
	if obj == nil {
		return ""
	}
	var status v1alpha1.DatabaseStatus
	at := r.in(ref).child("status")
	if _, ok := at.decode(obj, &status); !ok {
		return ""
	}
	if status.URL == "" {
		at.child("url").report(Problem{
			Reason: v1alpha1.ReasonDatabaseNotReady,
			Detail: fmt.Sprintf("is empty; whatever runs the database must set it, or %s can use spec.puppetdb.serverUrls instead", r.at.object),
		})
		return ""
	}
	return serverURL(at.child("url"), status.URL)
}

// serverURL returns url without a trailing slash. The message does not repeat
// a bad one, which may hold a password.
func serverURL(at field, url string) string {
	url = strings.TrimRight(url, "/")
	if m := databaseURL.FindStringSubmatch(url); m != nil {
		if port, err := strconv.ParseUint(m[1], 10, 16); m[1] == "" || (err == nil && port > 0) {
			return url
		}
	}
	at.invalid("must be one address of the form https://host or https://host:port, with no path, comma, space or credentials")
	return ""
}

// factsGoToPuppetDB says whether there is a database and something uses it.
func (r *render) factsGoToPuppetDB() bool {
	if r.spec.DatabaseRef == "" && len(r.spec.PuppetDB.ServerURLs) == 0 {
		return false
	}
	backend, on := r.storeBackend()
	return (on && backend == "puppetdb") || listHas(r.reports(), "puppetdb")
}
