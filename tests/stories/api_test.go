package stories

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	apiv1 "github.com/wheelhouse-operator/wheelhouse/proto/wheelhouse/api/v1"
)

// Each login has the chart's viewer Role and ClusterRole, and nothing else.
func TestAViewerMayExplainAndNotPlanWithAnyLogin(t *testing.T) {
	s := together(t, app)
	s.exposeAPI()
	s.running("@-web", ``)
	s.kubectl("-n @ create serviceaccount ann")
	const role, subjects = "@-system-shturval-services-viewer", " --serviceaccount @:ann --user @-ann"
	s.kubectl("-n @-system create rolebinding ann --role " + role + subjects)
	s.kubectl("create clusterrolebinding @-ann --clusterrole " + role + subjects)
	token, err := plane.Token(s.Context(), s.id, "ann")
	s.must(err)
	certificate, err := plane.ClientCertificate(s.id + "-ann")
	s.must(err)
	const execAPI = "client.authentication.k8s.io/v1"
	plugin := s.saved("login.sh", fmt.Sprintf("#!/bin/sh\necho '{\"apiVersion\": %q, \"kind\": \"ExecCredential\", \"status\": {\"token\": %q}}'\n", execAPI, token))

	for _, login := range []*clientcmdapi.AuthInfo{
		{Token: token},
		{ClientCertificateData: certificate.Cert, ClientKeyData: certificate.Key},
		{Exec: &clientcmdapi.ExecConfig{APIVersion: execAPI, Command: "/bin/sh", Args: []string{plugin}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode}},
	} {
		config, err := clientcmd.LoadFromFile(plane.Kubeconfig)
		s.must(err)
		config.AuthInfos["test"], config.CurrentContext = login, ""
		path := s.saved("kubeconfig", "")
		s.must(clientcmd.WriteToFile(*config, path))
		as := viaAPI + " --context test --kubeconfig " + path
		s.cli(0, "explain @-web tag"+as).shows(`"v1"`)
		s.cli(1, "plan @-web"+as).shows("planner Role", "forbidden")
		s.cli(0, "status @-web"+as).shows("State: Ready", "History: unknown")
	}
	s.cli(0, "plan @-web"+viaAPI+" --api-address "+s.wheelhouse.Serving("helm-executor")[0].API)
}

func TestEveryCallIsChecked(t *testing.T) {
	s := together(t)
	s.exposeAPI()
	conn, err := grpc.NewClient(s.wheelhouse.Serving("helm-executor")[0].API, grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{InsecureSkipVerify: true})))
	s.must(err)
	defer conn.Close()
	releases := apiv1.NewReleaseServiceClient(conn)

	// The codes are those of health, reflection, Explain, Watch and Plan. The service config does not exist.
	for request, want := range map[string]string{
		"":                                   strings.Repeat("Unauthenticated ", 5),
		"@-system-shturval-services-planner": strings.Repeat("Unauthenticated ", 5),
		"executor --audience wheelhouse":     strings.Repeat("PermissionDenied ", 5),
		"@-system-shturval-services-viewer --audience wheelhouse":  "OK OK NotFound OK PermissionDenied ",
		"@-system-shturval-services-planner --audience wheelhouse": "OK OK NotFound OK NotFound ",
	} {
		ctx := s.Context()
		if request != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+strings.TrimSpace(s.kubectl("-n @-system create token "+request)))
		}
		_, health := healthv1.NewHealthClient(conn).Check(ctx, &healthv1.HealthCheckRequest{})
		mirror, err := reflectionv1.NewServerReflectionClient(conn).ServerReflectionInfo(ctx)
		s.must(err)
		_ = mirror.Send(&reflectionv1.ServerReflectionRequest{MessageRequest: &reflectionv1.ServerReflectionRequest_ListServices{}}) // Recv has the error
		_, reflected := mirror.Recv()
		_, explained := releases.Explain(ctx, &apiv1.ExplainRequest{Name: s.id})
		got := fmt.Sprintln(status.Code(health), status.Code(reflected), status.Code(explained),
			firstCode(releases.Watch(ctx, &apiv1.WatchRequest{})), firstCode(releases.Plan(ctx, &apiv1.PlanRequest{Names: []string{s.id}})))
		if strings.TrimSpace(got) != strings.TrimSpace(want) {
			t.Errorf("with the token of %q: %swant %s", request, got, want)
		}
	}
}

func firstCode[T any](stream grpc.ServerStreamingClient[T], err error) codes.Code {
	if err == nil {
		_, err = stream.Recv()
	}
	return status.Code(err)
}
