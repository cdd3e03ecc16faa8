package compat

import (
	"maps"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var (
	subcommandLine = regexp.MustCompile(`(?m)^  (\S+)`)
	flagLine       = regexp.MustCompile(`(?m)^  (?:-(\w), |    )--([\w-]+)(?: (\S+))?  +(.*)$`)
	flagDefault    = regexp.MustCompile(`\(default (.*)\)$`)
)

// help returns a command's help, or "" if the binary has no such command.
func (v version) help(t *testing.T, command string) string {
	out, err := exec.CommandContext(t.Context(), v.binary, append(strings.Fields(command)[1:], "--help")...).Output()
	// For an unknown subcommand, cobra shows the help of its parent.
	if err != nil || !regexp.MustCompile(`Usage:\n  `+regexp.QuoteMeta(command)+`\s`).Match(out) {
		return ""
	}
	return string(out)
}

// commands lists a command and all below it, such as "wheelhouse import helm".
func (v version) commands(t *testing.T, command string) []string {
	found := []string{command}
	_, listed, _ := strings.Cut(v.help(t, command), "Available Commands:\n")
	listed, _, _ = strings.Cut(listed, "\n\n")
	for _, match := range subcommandLine.FindAllStringSubmatch(listed, -1) {
		found = append(found, v.commands(t, command+" "+match[1])...)
	}
	return found
}

// flagFacts reads the flags from a command's help. A type such as "text|json" may gain words.
func flagFacts(command, help string) facts {
	f := facts{}
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		shorthand, flag, kind, usage := match[1], command+" --"+match[2], match[3], match[4]
		f[flag] = "no default"
		if value := flagDefault.FindStringSubmatch(usage); value != nil {
			f[flag] = "default " + value[1]
		}
		if shorthand != "" {
			f[flag+": the shorthand"] = shorthand
		}
		if !strings.Contains(kind, "|") {
			f[flag+": the type"] = kind
			continue
		}
		for word := range strings.SplitSeq(kind, "|") {
			f[flag+"="+word] = present
		}
	}
	return f
}

func (v version) commandFacts(t *testing.T, commands []string) facts {
	f := facts{}
	for _, command := range commands {
		if help := v.help(t, command); help != "" {
			f[command] = present
			maps.Copy(f, flagFacts(command, help))
		}
	}
	return f
}

func TestFlagsAreReadFromHelp(t *testing.T) {
	got := flagFacts("w", `Examples:
  w --all

Flags:
      --all                more (default: none)
  -o, --output text|json   the format (default text)
      --timeout duration   when (or never) (default 5m0s)
`)
	want := facts{
		"w --all": "no default", "w --all: the type": "",
		"w --output": "default text", "w --output: the shorthand": "o", "w --output=text": present, "w --output=json": present,
		"w --timeout": "default 5m0s", "w --timeout: the type": "duration",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
