package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/wheelhouse-operator/wheelhouse/internal/redact"
	"github.com/wheelhouse-operator/wheelhouse/libs/api/wheelhouse/v1alpha1"
)

const (
	// Timeout is how long a receiver has for one request.
	Timeout = 10 * time.Second
	// longestRetryAfter bounds the silence that a receiver can ask for.
	longestRetryAfter = time.Hour
	// maxAnswer is how much of an answer is read, and maxQuote how much of it an error shows.
	maxAnswer, maxQuote = 16 << 10, 300
	// shortestSecret is the length from which a part of an address is taken for a token.
	shortestSecret = 8
)

// Receiver is the service that one Notifier tells.
type Receiver struct {
	spec    Spec
	address *url.URL
	token   string
	// signingKey is a webhook's, or nil.
	signingKey []byte
	client     *http.Client
}

// NewReceiver reads the data of a Notifier's Secret. It makes no request. Its errors quote no value.
func NewReceiver(spec Spec, secret map[string][]byte) (*Receiver, error) {
	value := func(key string) string { return strings.TrimSpace(strings.TrimPrefix(string(secret[key]), "\ufeff")) }
	address, err := url.Parse(value("url"))
	r := &Receiver{spec: spec, address: address, token: value("token")}
	switch {
	case value("url") == "":
		return nil, errors.New("it has no key url; add the receiver's address")
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return nil, errors.New("its url is not an address that begins with https:// or http://")
	case r.token == "" && (spec.SetsCommitStatuses() || spec.Type == v1alpha1.NotifierTelegram):
		return nil, fmt.Errorf("it has no key token, which %s needs; add it", spec.Type)
	case strings.ContainsFunc(r.token, unicode.IsControl):
		return nil, errors.New("its token has more than one line; keep the token alone")
	}
	if spec.Type == v1alpha1.NotifierWebhook && r.token != "" {
		if r.signingKey, err = signingKey(r.token); err != nil {
			return nil, err
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// A Receiver is made anew for each look at its Notifier, and must leave no connection behind.
	transport.DisableKeepAlives = true
	if ca := value("ca.crt"); ca != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(ca)) {
			return nil, errors.New("its ca.crt holds no PEM certificate")
		}
	}
	// A redirect would carry the token to another address, or turn the POST into a GET that seems to succeed.
	r.client = &http.Client{Transport: transport, Timeout: Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return r, nil
}

// request is one POST.
type request struct {
	url    *url.URL
	header http.Header
	body   []byte
}

func newRequest(to *url.URL, payload any) request {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // it would make each "<" six bytes of a receiver's limit
	_ = encoder.Encode(payload)  // plain fields always encode
	return request{to, http.Header{"Content-Type": {"application/json"}, "User-Agent": {"wheelhouse-notifier"}}, body.Bytes()}
}

// DeliveryError is why a receiver has not taken a message.
type DeliveryError struct {
	Text string
	// RetryAfter is how long the receiver has asked to be left alone, or 0.
	RetryAfter time.Duration
}

func (e *DeliveryError) Error() string { return e.Text }

// Send makes one request. Only an Alertmanager takes more than one message. Its error is a *DeliveryError.
func (r *Receiver) Send(ctx context.Context, now time.Time, messages ...Message) error {
	var post request
	switch m := messages[0]; r.spec.Type {
	case v1alpha1.NotifierSlack:
		post = newRequest(r.address, slackMessage(m))
	case v1alpha1.NotifierTeams:
		post = newRequest(r.address, teamsMessage(m))
	case v1alpha1.NotifierTelegram:
		post = newRequest(r.address.JoinPath("bot"+url.PathEscape(r.token), "sendMessage"), telegramMessage(m, r.spec.channel))
	case v1alpha1.NotifierAlertmanager:
		post = r.alerts(messages)
	case v1alpha1.NotifierWebhook:
		post = r.cloudEvent(m, now)
	default:
		post = r.commitStatus(m)
	}
	response, err := r.do(ctx, post)
	if failed, ok := errors.AsType[*url.Error](err); ok && failed.Timeout() {
		return &DeliveryError{Text: fmt.Sprintf("%s gave no answer within %s", r.address.Host, Timeout)}
	} else if ok {
		err = failed.Err // the wrapper quotes the whole address
	}
	if err != nil {
		return &DeliveryError{Text: r.address.Host + " cannot be reached: " + r.mask(ctx, err.Error())}
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // the status code decides
	// GitLab refuses a state that the commit has already.
	if response.StatusCode/100 == 2 || r.spec.Type == v1alpha1.NotifierGitLab && bytes.Contains(answer, []byte("Cannot transition status")) {
		return nil
	}
	text := fmt.Sprintf("%s answered %d %s", r.address.Host, response.StatusCode, http.StatusText(response.StatusCode))
	quote := r.mask(ctx, string(answer))
	if len(answer) == maxAnswer {
		quote = quote[:len(quote)/2] // the limit may have cut a credential, whose start is then not masked
	}
	if response.StatusCode/100 == 3 {
		text += "; redirects are not followed, so put the final address into the Secret"
	} else if quote = clip(quote, maxQuote); quote != "" {
		text += ": " + quote
	}
	return &DeliveryError{Text: text, RetryAfter: min(max(retryAfter(response.Header, answer, now), 0), longestRetryAfter)}
}

func (r *Receiver) do(ctx context.Context, post request) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, post.url.String(), bytes.NewReader(post.body))
	if err != nil {
		return nil, err
	}
	out.Header = post.header
	return r.client.Do(out)
}

// mask hides the credentials in a text, since a server may quote the request that it refuses.
func (r *Receiver) mask(ctx context.Context, text string) string {
	ctx = redact.With(ctx)
	password, _ := r.address.User.Password()
	secrets := []string{r.token, cmp.Or(password, r.address.User.Username())} // a login with no password is a token
	if !r.spec.SetsCommitStatuses() {
		for part := range strings.FieldsFuncSeq(r.address.RequestURI(), func(c rune) bool { return strings.ContainsRune("/?&=", c) }) {
			if plain, _ := url.PathUnescape(part); len(part) >= shortestSecret {
				secrets = append(secrets, part, plain)
			}
		}
	}
	for _, secret := range secrets {
		if secret != "" {
			redact.Note(ctx, secret)
		}
	}
	return redact.Text(ctx, text)
}

// retryAfter reads the standard header, or else the place where GitHub or Telegram says the same.
func retryAfter(header http.Header, answer []byte, now time.Time) time.Duration {
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return date.Sub(now)
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return time.Unix(reset, 0).Sub(now)
	}
	var telegram struct {
		Parameters struct {
			RetryAfter int32 `json:"retry_after"`
		} `json:"parameters"`
	}
	_ = json.Unmarshal(answer, &telegram) // any other answer asks for no wait
	return time.Duration(telegram.Parameters.RetryAfter) * time.Second
}
