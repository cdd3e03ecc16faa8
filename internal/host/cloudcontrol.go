package host

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/definition"
	"github.com/wheelhouse-operator/wheelhouse/internal/cloudcontrol/ssmdef"
)

// CloudControl are the settings that the watcher shares with the Cloud Control modules.
type CloudControl struct {
	Secrets, TicketKeys, ServerSide Module
	SecretsRetention                time.Duration
	PrimaryHeartbeat                Heartbeat
	ServerSideKinds                 ssmdef.Kinds
	ServerSideNamespaces            []string
}

// Module says which ConfigMaps a module reads, and how often they are checked without an event.
type Module struct {
	Label     definition.Label
	Heartbeat Heartbeat
}

func (c *CloudControl) bind(f *pflag.FlagSet) {
	c.Secrets.bind(f, "secrets", "secretdef")
	f.DurationVar(&c.SecretsRetention, "secrets-retention", 24*time.Hour, "how long the values of a generated Secret are kept after it has gone")
	c.TicketKeys.bind(f, "stek", "stekdef")
	c.ServerSide.bind(f, "serverside", "ssmdef")
	c.PrimaryHeartbeat.Duration = 5 * time.Second
	f.Var(&c.PrimaryHeartbeat, "rbp-heartbeat", "how often primaries are checked without an event")
	f.StringSliceVar((*[]string)(&c.ServerSideKinds), "serverside-kinds", ssmdef.DefaultKinds, "the kinds that an ssmdef may hold, as Kind.group")
	f.StringSliceVar(&c.ServerSideNamespaces, "serverside-namespaces", nil, "where an ssmdef acts, beside the namespaces labelled shturval.tech/system-namespace")
}

func (m *Module) bind(f *pflag.FlagSet, name, item string) {
	m.Label, m.Heartbeat.Duration = definition.Label{Key: definition.Prefix + name, Value: "true"}, time.Minute
	f.Var(&m.Label, name+"-label", "the label of ConfigMaps that hold a "+item)
	f.Var(&m.Heartbeat, name+"-heartbeat", "how often each "+item+" is checked without an event")
}

// Heartbeat is a period of a second or more. As a flag, a bare number counts seconds.
type Heartbeat struct{ time.Duration }

// Type implements pflag.Value.
func (Heartbeat) Type() string { return "duration" }

// Set implements pflag.Value.
func (h *Heartbeat) Set(text string) (err error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	if h.Duration, err = time.ParseDuration(text); err != nil || h.Duration < time.Second {
		return errors.New("use a time of 1s or more")
	}
	return nil
}
