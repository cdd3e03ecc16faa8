package login

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
)

const (
	keyItem, keyBytes = "session-key", 32
	// A browser keeps 4 KB in a cookie, and a person may be in hundreds of groups.
	partBytes, maxParts = 3800, 4
)

// Cookies keeps sessions in the browser, encrypted, so that any replica can open them, also after a restart.
type Cookies struct {
	// Base is the page's URL.
	Base *url.URL
	aead atomic.Pointer[cipher.AEAD]
}

// UseRandomKey makes a key that ends with the process.
func (c *Cookies) UseRandomKey() { c.use(randomKey()) }

func randomKey() []byte {
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // it never fails
	return key
}

func (c *Cookies) use(key []byte) {
	block, _ := aes.NewCipher(key)                 // the length is right
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the cipher is AES
	c.aead.Store(&aead)
}

// UseKeyOf takes the key from a Secret, and puts one there if it has none.
func (c *Cookies) UseKeyOf(ctx context.Context, cluster *kube.Client, name client.ObjectKey) error {
	return kube.RetryOnConflict(func() error {
		var secret corev1.Secret
		err := cluster.Get(ctx, name, &secret)
		if err == nil && len(secret.Data[keyItem]) != keyBytes {
			secret.Data = map[string][]byte{keyItem: randomKey()}
			err = cluster.Update(ctx, &secret)
		}
		if err != nil {
			return fmt.Errorf("keep the sessions' key in the Secret %s: %w", name, err)
		}
		c.use(secret.Data[keyItem])
		return nil
	})
}

// Ready returns an error until there is a key.
func (c *Cookies) Ready() error {
	if c.aead.Load() == nil {
		return errors.New("the sessions' key has not been read yet")
	}
	return nil
}

// sealed is what a cookie holds. The browser's own expiry is not to be trusted.
type sealed[T any] struct {
	Value   T
	Expires time.Time
}

func setCookie[T any](c *Cookies, header http.Header, name string, value T, expires time.Time) error {
	if err := c.Ready(); err != nil {
		return err
	}
	plain, _ := json.Marshal(sealed[T]{value, expires}) // strings and a time always encode
	text := base64.RawURLEncoding.EncodeToString((*c.aead.Load()).Seal(nil, nil, plain, []byte(name)))
	if len(text) > partBytes*maxParts {
		return fmt.Errorf("the login takes %d bytes, and a session holds %d; have the provider send fewer groups", len(text), partBytes*maxParts)
	}
	c.write(header, name, text, expires)
	return nil
}

// partName has the strictest prefix that the page's URL allows. With __Host-, a browser lets
// no other host of the domain set the cookie, and so log a person in as someone else.
func (c *Cookies) partName(name string, i int) string {
	switch {
	case c.Base.Scheme != "https":
	case c.Base.Path == "":
		name = "__Host-" + name
	default:
		name = "__Secure-" + name
	}
	return fmt.Sprint(name, "-", i)
}

// write spreads a text over the parts, and deletes those that it does not need.
func (c *Cookies) write(header http.Header, name, text string, expires time.Time) {
	for i := range maxParts {
		part := text[min(i*partBytes, len(text)):min((i+1)*partBytes, len(text))]
		cookie := http.Cookie{
			Name: c.partName(name, i), Value: part, Path: c.Base.EscapedPath() + "/", MaxAge: max(int(time.Until(expires).Seconds()), 1),
			HttpOnly: true, Secure: c.Base.Scheme == "https", SameSite: http.SameSiteLaxMode,
		}
		if part == "" {
			cookie.MaxAge = -1
		}
		header.Add("Set-Cookie", cookie.String())
	}
}

func (c *Cookies) clear(header http.Header, name string) { c.write(header, name, "", time.Time{}) }

func readCookie[T any](c *Cookies, r *http.Request, name string) (s sealed[T], _ error) {
	if err := c.Ready(); err != nil {
		return s, err
	}
	var text strings.Builder
	for i := range maxParts {
		if part, err := r.Cookie(c.partName(name, i)); err == nil {
			text.WriteString(part.Value)
		}
	}
	data, _ := base64.RawURLEncoding.DecodeString(text.String()) // what is damaged does not open
	plain, err := (*c.aead.Load()).Open(nil, nil, data, []byte(name))
	if err != nil || json.Unmarshal(plain, &s) != nil || !time.Now().Before(s.Expires) {
		return sealed[T]{}, ErrNone
	}
	return s, nil
}
