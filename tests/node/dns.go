package node

import (
	"context"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// serveDNS answers for Services, and for the Pods of a StatefulSet, until the process ends.
func (n *Node) serveDNS(ctx context.Context) error {
	socket, err := net.ListenPacket("udp", address+":53")
	if err != nil {
		return err
	}
	go func() {
		for buffer := make([]byte, 1500); ; {
			size, from, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(buffer[:size]) != nil || len(query.Questions) != 1 {
				continue
			}
			if reply, err := n.answer(ctx, query).Pack(); err == nil {
				_, _ = socket.WriteTo(reply, from) // the client asks again
			}
		}
	}()
	return nil
}

func (n *Node) answer(ctx context.Context, query dnsmessage.Message) *dnsmessage.Message {
	reply := &dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true}, Questions: query.Questions}
	question := query.Questions[0]
	switch ip, err := netip.ParseAddr(n.resolve(ctx, question.Name.String())); {
	case err != nil:
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET}, Body: &dnsmessage.AResource{A: ip.As4()},
		}}
	}
	return reply
}

// resolve returns "" for a name that is not known.
func (n *Node) resolve(ctx context.Context, name string) string {
	name, inCluster := strings.CutSuffix(name, ".svc.cluster.local.")
	labels := strings.Split(name, ".")
	key := client.ObjectKey{Name: labels[0], Namespace: labels[len(labels)-1]}
	var service corev1.Service
	var pod corev1.Pod
	switch {
	case inCluster && len(labels) == 2 && n.Client.Get(ctx, key, &service) == nil:
		return service.Spec.ClusterIP
	case inCluster && len(labels) == 3 && n.Client.Get(ctx, key, &pod) == nil && pod.Spec.Subdomain == labels[1]:
		return pod.Status.PodIP
	}
	return ""
}
