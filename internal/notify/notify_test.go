package notify

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

const (
	token     = "123456:the-token_value"
	pathToken = "Xy7secretPathPart"
)

var (
	noon    = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	failure = Message{
		ID: "id1", Kind: OfRelease, Event: v1alpha1.EventUnhealthy, Time: noon, Ends: noon.Add(time.Hour), Cluster: "prod", Name: "db", Namespace: "data",
		Summary: "db is unhealthy", Causes: []string{"a Pod crashes"}, Advice: []string{"read its log"}, Link: "https://page.example.test/#/releases/db",
	}
)

func receiver(t *testing.T, kind v1alpha1.NotifierType, secret map[string][]byte) *Receiver {
	t.Helper()
	written := v1alpha1.NotifierSpec{Type: kind}
	if kind == v1alpha1.NotifierTelegram {
		written.Channel = "-100123:42"
	}
	spec, err := ParseSpec(written)
	if err != nil {
		t.Fatal(err)
	}
	r, err := NewReceiver(spec, secret)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func login(url string) map[string][]byte {
	return map[string][]byte{"url": []byte(url), "token": []byte(token)}
}

// posted sends a message to a server at a path, and returns what arrives.
func posted(t *testing.T, kind v1alpha1.NotifierType, path string, m Message) (got *http.Request, body []byte) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got = r
		body, _ = io.ReadAll(r.Body)
	}))
	defer server.Close()
	r := receiver(t, kind, login(server.URL+path))
	if r.spec.SetsCommitStatuses() {
		repo, _ := r.RepositoryOf(server.URL + "/team/platform.git")
		m.Commit = &CommitStatus{repo, "abc123", CommitFailure}
	}
	if err := r.Send(t.Context(), noon, m); err != nil {
		t.Fatal(err)
	}
	return got, body
}

func TestEachTypePostsWhatItsServiceDocuments(t *testing.T) {
	const (
		link   = `https://page.example.test/#/releases/db`
		status = `"context":"wheelhouse/prod/db","description":"db is unhealthy","target_url":"` + link + `"}`
	)
	section := func(kind, text string) string {
		return `{"type":"` + kind + `","text":{"type":"plain_text","text":"` + text + `","emoji":false}},`
	}
	run := func(text string) string {
		return `{"type":"RichTextBlock","inlines":[{"type":"TextRun","text":` + text + `}]}`
	}
	for _, c := range []struct {
		kind                           v1alpha1.NotifierType
		path, uri, header, value, body string
	}{
		{"slack", "/services/T/B/x", "/services/T/B/x", "Authorization", "",
			`{"text":"[prod] db is unhealthy","mrkdwn":false,"unfurl_links":false,"blocks":[` + section("header", "[prod] db is unhealthy") + section("section", "a Pod crashes") +
				section("section", "What to do: read its log") + `{"type":"section","text":{"type":"mrkdwn","text":"<` + link + `|Open in wheelhouse>","verbatim":true}}]}`},
		{"teams", "/invoke?sp=%2Ftriggers%2Fmanual&sig=a", "/invoke?sp=%2Ftriggers%2Fmanual&sig=a", "Content-Type", "application/json",
			`{"type":"message","attachments":[{"contentType":"application/vnd.microsoft.card.adaptive","content":{"$schema":"http://adaptivecards.io/schemas/adaptive-card.json",` +
				`"type":"AdaptiveCard","version":"1.2","body":[` + run(`"[prod] db is unhealthy","weight":"bolder"`) + "," + run(`"a Pod crashes"`) + "," + run(`"What to do: read its log"`) +
				`],"actions":[{"type":"Action.OpenUrl","title":"Open in wheelhouse","url":"` + link + `"}]}}]}`},
		{"telegram", "", "/bot" + token + "/sendMessage", "Authorization", "",
			`{"chat_id":"-100123","message_thread_id":42,"text":"[prod] db is unhealthy\na Pod crashes\nWhat to do: read its log\n` + link +
				`","entities":[{"type":"bold","offset":0,"length":22},{"type":"pre","offset":23,"length":38}],"link_preview_options":{"is_disabled":true}}`},
		{"alertmanager", "/am/", "/am/api/v2/alerts", "Authorization", "Bearer " + token,
			`[{"labels":{"alertname":"WheelhouseUnhealthy","cluster":"prod","severity":"critical","ssc":"db","target_namespace":"data"},` +
				`"annotations":{"description":"a Pod crashes\nWhat to do: read its log","summary":"[prod] db is unhealthy"},` +
				`"startsAt":"2026-03-01T12:00:00Z","endsAt":"2026-03-01T13:00:00Z","generatorURL":"` + link + `"}]`},
		{"alertmanager", "/api/v2/alerts", "/api/v2/alerts", "Content-Type", "application/json", ""},
		{"webhook", "/hook", "/hook", "Content-Type", "application/cloudevents+json",
			`{"specversion":"1.0","id":"id1","source":"/wheelhouse/prod","type":"dev.wheelhouse.release.unhealthy","subject":"db","time":"2026-03-01T12:00:00Z",` +
				`"datacontenttype":"application/json","data":{"cluster":"prod","name":"db","namespace":"data","summary":"db is unhealthy",` +
				`"causes":["a Pod crashes"],"advice":["read its log"],"link":"` + link + `"}}`},
		{"github", "/", "/api/v3/repos/team/platform/statuses/abc123", "Authorization", "Bearer " + token, `{"state":"failure",` + status},
		{"gitea", "/team/platform", "/api/v1/repos/team/platform/statuses/abc123", "Authorization", "Bearer " + token, `{"state":"failure",` + status},
		{"gitlab", "/api/v4", "/api/v4/projects/team%2Fplatform/statuses/abc123", "Private-Token", token, `{"state":"failed",` + status},
	} {
		got, body := posted(t, c.kind, c.path, failure)
		if got.Method != http.MethodPost || got.RequestURI != c.uri || got.Header.Get(c.header) != c.value {
			t.Errorf("%s: %s %s with %s: %q, want POST %s with %q", c.kind, got.Method, got.RequestURI, c.header, got.Header.Get(c.header), c.uri, c.value)
		}
		if c.body != "" && string(body) != c.body+"\n" {
			t.Errorf("%s:\n got %s\nwant %s", c.kind, body, c.body)
		}
	}
}

func TestTheLongestMessageIsWithinEveryLimit(t *testing.T) {
	for _, filler := range []string{"x", "&", "<", `"`, "ж", "😀"} {
		long := strings.Repeat(filler, 5000)
		many := []string{long, long, long, long, long, long, long, long, long, long}
		m := failure
		m.Summary, m.Causes, m.Advice, m.Affected = long, many, many, many
		m.Link = "https://" + strings.Repeat("p", 192) + "/#/releases/" + strings.Repeat("n", 253)
		within := func(what string, got, limit int) {
			if got == 0 || got > limit {
				t.Errorf("with %s: %s is %d, and the limit is %d", filler, what, got, limit)
			}
		}
		slack := slackMessage(m)
		within("the number of Slack's blocks", len(slack.Blocks), 50)
		within("Slack's header", length16(slack.Blocks[0].Text.Text), 150)
		for _, block := range slack.Blocks {
			within("a section of Slack's", length16(block.Text.Text), 3000)
		}
		within("Telegram's text", length16(telegramMessage(m, "1").Text), 4096)
		_, card := posted(t, "teams", "", m)
		within("the card in UTF-16", 2*length16(string(card)), 28000)

		var status commitPayload
		if _, body := posted(t, "github", "", m); json.Unmarshal(body, &status) != nil || strings.Contains(status.Description, "😀") {
			t.Errorf("GitHub would refuse %s", body)
		}
		within("GitHub's description", length16(status.Description), 140)
		if _, body := posted(t, "gitlab", "", m); strings.Contains(string(body), "target_url") {
			t.Errorf("GitLab would refuse a link of %d characters", len(m.Link))
		}
	}
}

func TestACloudEventAboutThousandsOfReleasesIsWithin64KiB(t *testing.T) {
	m := failure
	m.Causes = slices.Repeat([]string{strings.Repeat("x", 1000)}, 10)
	m.Advice, m.Affected = m.Causes, slices.Repeat([]string{strings.Repeat("n", 253)}, 5000)
	if _, body := posted(t, "webhook", "", m); len(body) > 64<<10 || !strings.Contains(string(body), `"moreAffected":4900`) {
		t.Errorf("%d bytes, ending in %s", len(body), body[len(body)-100:])
	}
}

func TestALoginWithNoPasswordIsMasked(t *testing.T) {
	r := receiver(t, "webhook", login("https://"+pathToken+"@chat.example.test"))
	if text := r.mask(t.Context(), "no such user: "+pathToken); text != "no such user: ***" {
		t.Error(text)
	}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	m := failure
	m.Causes = []string{"😀 <!channel> <@U123> <https://other.example.test|here> <mailto:a@example.test|here> @admin /start *bold* [a](b) {{DATE(2026-01-01T00:00:00Z)}}\n\u202eevil\x1b[2J"}
	for kind, forbidden := range map[v1alpha1.NotifierType][]string{
		"slack": {"<!", "<@", "<https://other"}, "alertmanager": {"<!", "<@", "<https://other", "<mailto"},
		"teams": {`"TextBlock"`, "{{DATE(", "msteams"}, "telegram": {"parse_mode"},
	} {
		_, body := posted(t, kind, "", m)
		for _, text := range append(forbidden, "\u202e", `\u202e`, `\u001b`) {
			if strings.Contains(string(body), text) || !strings.Contains(string(body), "*bold* [a](b)") {
				t.Errorf("%s has %q, or has lost the text: %s", kind, text, body)
			}
		}
	}
	p := telegramMessage(m, "1")
	before, _, _ := strings.Cut(p.Text, "😀")
	if block := p.Entities[1]; block.Type != "pre" || block.Offset != length16(before) || block.Offset+block.Length != length16(p.Text)-len("\n"+m.Link) {
		t.Errorf("%+v does not cover the body of %q", block, p.Text)
	}
}

func TestARefusalSaysHowLongToWaitAndHoldsNoCredential(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for _, c := range []struct {
		code   int
		header http.Header
		body   string
		wait   time.Duration
		text   string
	}{
		{429, http.Header{"Retry-After": {"7"}}, "rate_limited", 7 * time.Second, "answered 429 Too Many Requests: rate_limited"},
		{503, http.Header{"Retry-After": {noon.Add(time.Minute).Format(http.TimeFormat)}}, "", time.Minute, "answered 503"},
		{503, http.Header{"Retry-After": {"999999999"}}, "", time.Hour, ""},
		{503, http.Header{"Retry-After": {"-5"}}, "", 0, ""},
		{429, nil, `{"ok":false,"parameters":{"retry_after":9}}`, 9 * time.Second, ""},
		{403, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {fmt.Sprint(noon.Unix() + 90)}}, "", 90 * time.Second, ""},
		{404, nil, "Cannot POST /" + pathToken + "/bot" + token + "/sendMessage\x1b[2J" + strings.Repeat("x", 1<<20), 0, "Cannot POST /"},
		{400, nil, strings.Repeat("x", maxAnswer-len("123456:the-token")) + token, 0, "answered 400"},
		{307, http.Header{"Location": {elsewhere.URL}}, "", 0, "redirects are not followed"},
		{0, nil, "", 0, "cannot be reached"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if c.code == 0 {
				panic(http.ErrAbortHandler)
			}
			for name, values := range c.header {
				w.Header()[name] = values
			}
			w.WriteHeader(c.code)
			_, _ = io.WriteString(w, c.body)
		}))
		err := receiver(t, "telegram", login(server.URL+"/"+pathToken)).Send(t.Context(), noon, failure)
		server.Close()
		refused, ok := errors.AsType[*DeliveryError](err)
		if !ok || refused.RetryAfter != c.wait || !strings.Contains(refused.Text, c.text) || len(refused.Text) > 400 {
			t.Errorf("%d %v: got %#v, want %q and a wait of %s", c.code, c.header, err, c.text, c.wait)
		} else if strings.Contains(refused.Text, "the-token") || strings.Contains(refused.Text, pathToken) || strings.Contains(refused.Text, "\x1b") {
			t.Errorf("%d: the error shows too much: %q", c.code, refused.Text)
		}
	}
}

func TestGitLabHavingTheStateAlreadyIsNoFailure(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"message":"Cannot transition status via :run from :running"}`, http.StatusBadRequest)
	}))
	defer server.Close()
	m := failure
	m.Commit = &CommitStatus{Repository{name: "a/b"}, "abc", CommitPending}
	if err := receiver(t, "gitlab", login(server.URL)).Send(t.Context(), noon, m); err != nil {
		t.Error(err)
	}
}

func TestAPrivateAuthorityIsTrustedOnlyIfTheSecretHasIt(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	secret := login("\ufeff" + server.URL + "\r\n")
	if err := receiver(t, "slack", secret).Send(t.Context(), noon, failure); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("without ca.crt: %v", err)
	}
	secret["ca.crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := receiver(t, "slack", secret).Send(t.Context(), noon, failure); err != nil {
		t.Errorf("with ca.crt: %v", err)
	}
}

// These requests are built, and not sent.
func TestWhereACommitStatusGoes(t *testing.T) {
	for _, c := range []struct {
		kind                 v1alpha1.NotifierType
		secret, source, want string
	}{
		{"github", "https://github.com", "ssh://git@github.com/team/platform.git", "https://api.github.com/repos/team/platform"},
		{"github", "https://api.github.com/", "https://github.com/team/platform", "https://api.github.com/repos/team/platform"},
		{"github", "https://github.com/Team/Platform", "ssh://git@ssh.github.com:443/team/platform.git", "https://api.github.com/repos/team/platform"},
		{"github", "https://git.example.test/api/v3", "https://git.example.test/team/platform/", "https://git.example.test/api/v3/repos/team/platform"},
		{"gitlab", "https://git.example.test", "https://git.example.test/a/b/c.git", "https://git.example.test/api/v4/projects/a%2Fb%2Fc"},
		{"gitlab", "https://git.example.test/a/b/c.git", "ssh://git@other.example.test/a/b/c", "https://git.example.test/api/v4/projects/a%2Fb%2Fc"},
		{"gitlab", "https://example.test/lab", "https://example.test/lab/a/b", "https://example.test/lab/api/v4/projects/a%2Fb"},
		{"gitea", "https://example.test/git/a/b", "https://example.test/git/a/b.git", "https://example.test/git/api/v1/repos/a/b"},
		{"gitea", "https://example.test/git", "ssh://git@example.test:2222/a/b.git", "https://example.test/git/api/v1/repos/a/b"},
		{"gitea", "https://git.example.test", "https://other.example.test/a/b", ""},
		{"gitea", "https://git.example.test/a/b", "https://git.example.test/a/c", ""},
		{"gitea", "https://git.example.test/a/b", "ssh://git.example.test/a/c", ""},
		{"gitea", "https://git.example.test", "oci://git.example.test/a/b", ""},
		{"gitea", "https://git.example.test", "https://git.example.test/a/../../admin", ""},
		{"gitea", "https://git.example.test", "https://git.example.test", ""},
	} {
		r, got := receiver(t, c.kind, login(c.secret)), ""
		if repo, ours := r.RepositoryOf(c.source); ours {
			got = strings.TrimSuffix(r.commitStatus(Message{Commit: &CommitStatus{Repository: repo, Hash: "abc"}}).url.String(), "/statuses/abc")
		}
		if got != c.want {
			t.Errorf("%s at %s, for %s: got %q, want %q", c.kind, c.secret, c.source, got, c.want)
		}
	}
}

func TestAWrongSecretIsRefusedWithoutQuotingIt(t *testing.T) {
	const url = "https://chat.example.test/" + pathToken
	for _, c := range []struct {
		kind                 v1alpha1.NotifierType
		url, token, ca, want string
	}{
		{"slack", "", "", "", "no key url"},
		{"telegram", "", token, "", "no key url"},
		{"slack", "chat.example.test/" + pathToken, "", "", "begins with https://"},
		{"slack", "https://chat.example.test:port/" + pathToken, "", "", "begins with https://"},
		{"slack", "file:///" + pathToken, "", "", "begins with https://"},
		{"gitea", url, " \n", "", "no key token"},
		{"gitea", url, pathToken + "\nmore", "", "more than one line"},
		{"webhook", url, "whsec_" + pathToken + "!", "", "not base64"},
		{"slack", url, "", pathToken, "no PEM certificate"},
	} {
		_, err := NewReceiver(Spec{Type: c.kind}, map[string][]byte{"url": []byte(c.url), "token": []byte(c.token), "ca.crt": []byte(c.ca)})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), pathToken) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
