package lint

import (
	"strings"
	"testing"
)

func TestNotifiers(t *testing.T) {
	notifier := func(spec string) string {
		return "apiVersion: wheelhouse.dev/v1alpha1\nkind: Notifier\nmetadata: {name: chat}\nspec:\n  secretRef: {name: chat}\n  " + spec + "\n"
	}
	secret := func(data string) string {
		return "---\n{apiVersion: v1, kind: Secret, metadata: {name: chat}, stringData: {" + data + "}}\n"
	}
	for text, want := range map[string]string{
		notifier("type: slack") + secret("url: 'https://chat.example.test/x'"): "[]",
		notifier("type: telegram\n  channel: '-100:7'\n  for: 5m"):             "[]",

		notifier("type: discord"):                                   "spec.type: must be one of slack, teams",
		notifier("type: slack\n  events: [failure]"):                "spec.events[0]: must be one of failed",
		notifier("type: slack\n  for: 30"):                          "spec.for: must be a duration",
		notifier("type: telegram"):                                  "error: Notifier chat: spec.channel: name the chat",
		notifier("type: telegram\n  channel: -100"):                 "spec.channel: must be a string; put it in quotes",
		notifier("type: slack\n  channel: ops"):                     "f:7: error: Notifier chat: spec.channel: only telegram",
		notifier("type: slack\n  events: [recovered]"):              "warning: Notifier chat: spec.events[0]: follows only a failure",
		notifier("type: alertmanager\n  events: [upgraded]"):        "spec.events[0]: is no lasting state",
		notifier("type: gitea\n  events: [failed]"):                 "spec.events: has no effect",
		notifier("type: slack") + secret("address: x"):              "spec.secretRef: the Secret chat: it has no key url",
		notifier("type: slack") + "---\n" + notifier("type: teams"): "is also defined at f:1",

		notifier("type: slack\n  selector: {matchExpressions: [{key: a, operator: Is}]}"):            "error: Notifier chat: spec.selector:",
		notifier("type: slack\n  selector: {matchLabels: {a: b}}") + "---\n" + repo + "---\n" + shop: "spec.selector: picks no ShturvalServiceConfig",
	} {
		if got := check(t, text); !strings.Contains(got, want) || want == "[]" && got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
