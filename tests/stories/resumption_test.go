package stories

import (
	"crypto/tls"
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const cloudControlExample = "../../deploy/examples/cloud-control"

// ticket is a client's session cache with room for one.
type ticket struct{ state *tls.ClientSessionState }

func (t *ticket) Get(string) (*tls.ClientSessionState, bool)  { return t.state, t.state != nil }
func (t *ticket) Put(_ string, state *tls.ClientSessionState) { t.state = state }

// pair is two instances of one server, which get their keys from one Secret.
type pair struct {
	*story
	instances [2]*tlsServer
	next      func() *corev1.Secret
	resumed   int
}

func startPair(t *testing.T, kind serverKind, settings string) *pair {
	if os.Getenv("WHEELHOUSE_TEST_RESUMPTION") == "" {
		t.Skip("needs dnsdist, nginx and haproxy; run make test-resumption")
	}
	p := &pair{story: withNamespace(together(t))}
	p.next = p.secretVersions("keys")
	p.define("@-def", "stekdef", fmt.Sprintf("keys: {format: %s, rotateEvery: 3s, propagation: 1s, %s}", kind.program, settings))
	first := p.next()
	for i := range p.instances {
		p.instances[i] = p.startTLSServer(kind, first)
	}
	return p
}

// crossResume checks that each instance resumes the newest tickets of the other, on every listener.
func (p *pair) crossResume(tickets map[string]*ticket, moment string) {
	p.Helper()
	for name, t := range tickets {
		// A resumed session gets a ticket under the key that encrypts now.
		for _, i := range []int{0, 1, 0} {
			if !p.instances[i].resumes(name, t) {
				p.Fatalf("%s: instance %d made a full handshake for %s", moment, i, name)
			}
			p.resumed++
		}
		// So does a new session, whether or not the server renews tickets.
		for i, issuer := range p.instances {
			fresh := &ticket{}
			if issuer.resumes(name, fresh) || !p.instances[1-i].resumes(name, fresh) {
				p.Fatalf("%s: a new ticket of instance %d for %s was not resumed by the other", moment, i, name)
			}
			p.resumed++
			*t = *fresh
		}
	}
}

// rotate carries the two steps of a rotation to the instances, one instance at a time.
func (p *pair) rotate(tickets map[string]*ticket, number int) {
	p.Helper()
	for step, name := range []string{"staging", "promotion"} {
		secret := p.next()
		for turn := range p.instances {
			i := (turn + step + number) % 2
			p.instances[i].load(secret)
			p.crossResume(tickets, fmt.Sprintf("after the %s of rotation %d reached instance %d", name, number, i))
		}
	}
}

// connect opens a session on each listener.
func (p *pair) connect() map[string]*ticket {
	tickets := map[string]*ticket{}
	for name := range p.instances[0].addresses {
		tickets[name] = &ticket{}
		p.instances[0].resumes(name, tickets[name])
	}
	return tickets
}

// oldTicketsResume checks tickets on both instances, without renewing them.
func (p *pair) oldTicketsResume(tickets map[string]*ticket, want bool) {
	p.Helper()
	for name, t := range tickets {
		for i, instance := range p.instances {
			if got := instance.resumes(name, &ticket{t.state}); got != want {
				p.Fatalf("instance %d, %s: the first ticket was resumed: %t, want %t", i, name, got, want)
			}
		}
	}
}

func TestResumptionAcrossDnsdist(t *testing.T) {
	p := startPair(t, dnsdistServer, "keep: 3")
	tickets, first := p.connect(), p.connect()
	for number := 1; number <= 3; number++ {
		p.rotate(tickets, number)
		// The third rotation retires the first of three keys.
		p.oldTicketsResume(first, number < 3)
	}
	t.Logf("%d DoT and DoH sessions were resumed", p.resumed)
}

func TestResumptionAcrossWebServers(t *testing.T) {
	t.Parallel()
	for _, kind := range []serverKind{nginxServer, haproxyServer} {
		t.Run(kind.program, func(t *testing.T) {
			p := startPair(t, kind, "keep: 3")
			tickets, first := p.connect(), p.connect()
			p.rotate(tickets, 1)
			p.oldTicketsResume(first, true)
			t.Logf("%d sessions were resumed", p.resumed)
		})
	}
}
