package openvox

import (
	"encoding/xml"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/wheelhouse-operator/wheelhouse/internal/openvox/conffile"
)

var logLevels = []string{"TRACE", "DEBUG", "INFO", "WARN", "ERROR"}

type logback struct {
	XMLName  xml.Name `xml:"configuration"`
	Scan     bool     `xml:"scan,attr"`
	Appender struct {
		Name    string `xml:"name,attr"`
		Class   string `xml:"class,attr"`
		Pattern string `xml:"encoder>pattern"`
	} `xml:"appender"`
	Loggers []logger `xml:"logger"`
	Root    struct {
		Level    string `xml:"level,attr"`
		Appender struct {
			Ref string `xml:"ref,attr"`
		} `xml:"appender-ref"`
	} `xml:"root"`
}

type logger struct {
	Name  string `xml:"name,attr"`
	Level string `xml:"level,attr"`
}

func (r *render) logbackXML() string {
	logging, at := r.spec.Logging, r.at.child("logging")
	doc := logback{Scan: true}
	doc.Appender.Name = "STDOUT"
	doc.Appender.Class = "ch.qos.logback.core.ConsoleAppender"
	doc.Appender.Pattern = "%d %-5p [%t] [%c{2}] %m%n"
	doc.Root.Level = at.child("level").oneOf(ptr.Deref(logging.Level, "INFO"), logLevels...)
	doc.Root.Appender.Ref = doc.Appender.Name

	for _, name := range slices.Sorted(maps.Keys(logging.Loggers)) {
		entry := at.child("loggers").key(name)
		if name == "" || strings.EqualFold(name, "root") {
			entry.invalid("must name a logger other than the root, whose level is spec.logging.level")
		}
		entry.check(conffile.CheckLogback(name))
		doc.Loggers = append(doc.Loggers, logger{name, entry.oneOf(logging.Loggers[name], logLevels...)})
	}
	return conffile.XML(doc)
}
