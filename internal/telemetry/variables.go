package telemetry

import (
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
)

// rule says which values some OTEL_* variables take.
type rule struct {
	names []string
	valid func(string) bool
	want  string
}

// rules cover what the SDK would die of, spin on, or ignore without a word.
var rules = []rule{
	{otlp("PROTOCOL"), oneOf("grpc", "http/protobuf"), "grpc or http/protobuf"},
	{otlp("ENDPOINT"), isURL, "a URL such as http://collector:4318"},
	{otlp("COMPRESSION"), oneOf("gzip", "none"), "gzip or none"},
	{otlp("INSECURE"), isBool, "true or false"},
	{[]string{"OTEL_SDK_DISABLED"}, isBool, "true or false"},
	{[]string{"OTEL_TRACES_EXPORTER"}, oneOf("otlp", "none"), "otlp or none"},
	{[]string{"OTEL_TRACES_SAMPLER"}, isSampler, "always_on, always_off or traceidratio, with or without parentbased_ in front"},
	{[]string{"OTEL_BSP_SCHEDULE_DELAY"}, between(1, 1<<31-1), "a number of milliseconds above 0"},
	{append(otlp("TIMEOUT"), "OTEL_BSP_EXPORT_TIMEOUT"), between(0, 1<<31-1), "a number of milliseconds"},
	// The queue is allocated whole, at the start.
	{[]string{"OTEL_BSP_MAX_QUEUE_SIZE", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE"}, between(1, 1<<20), "a number from 1 to 1048576"},
	{[]string{
		"OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "OTEL_ATTRIBUTE_COUNT_LIMIT", "OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT", "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT",
		"OTEL_SPAN_EVENT_COUNT_LIMIT", "OTEL_EVENT_ATTRIBUTE_COUNT_LIMIT", "OTEL_SPAN_LINK_COUNT_LIMIT", "OTEL_LINK_ATTRIBUTE_COUNT_LIMIT",
	}, between(-1, 1<<31-1), "a number"},
}

// DropBadVariables removes each OTEL_* variable with a bad value from the
// environment, where the SDK would read it, and warns. No value is logged, since
// one may hold a login. It must run before NewProvider.
func DropBadVariables(log *slog.Logger) {
	for _, r := range rules {
		for _, name := range r.names {
			if value := os.Getenv(name); value != "" && !r.valid(value) {
				log.Warn(name + " is ignored; set it to " + r.want)
				_ = os.Unsetenv(name) // it fails only for a name that cannot be set
			}
		}
	}
	for _, name := range append(otlp("HEADERS"), "OTEL_RESOURCE_ATTRIBUTES") {
		value := os.Getenv(name)
		pairs := slices.DeleteFunc(strings.Split(value, ","), func(pair string) bool { return strings.Index(strings.TrimSpace(pair), "=") < 1 })
		if kept := strings.Join(pairs, ","); kept != value {
			log.Warn("a part of " + name + " is ignored; write it as key=value,key=value")
			_ = os.Setenv(name, kept) // likewise
		}
	}
}

// otlp gives the two names of an exporter's setting.
func otlp(setting string) []string {
	return []string{"OTEL_EXPORTER_OTLP_TRACES_" + setting, "OTEL_EXPORTER_OTLP_" + setting}
}

func oneOf(values ...string) func(string) bool {
	return func(value string) bool { return slices.Contains(values, value) }
}

func isBool(value string) bool {
	return oneOf("true", "false")(strings.ToLower(strings.TrimSpace(value)))
}

func isSampler(value string) bool {
	return oneOf("always_on", "always_off", "traceidratio")(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(value)), "parentbased_"))
}

func isURL(value string) bool {
	u, err := url.Parse(strings.TrimSpace(value))
	return err == nil && (u.Host != "" || u.Scheme != "" && u.Path != "")
}

func between(least, most int) func(string) bool {
	return func(value string) bool {
		n, err := strconv.Atoi(strings.TrimSpace(value))
		return err == nil && least <= n && n <= most
	}
}
