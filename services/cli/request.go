package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelhouse-operator/wheelhouse/internal/kube"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig"
	"github.com/wheelhouse-operator/wheelhouse/internal/serviceconfig/overview"
	api "github.com/wheelhouse-operator/wheelhouse/libs/api/v1beta2"
	"github.com/wheelhouse-operator/wheelhouse/services/cli/internal/terminal"
)

// annotations are the values to write. nil removes one.
type annotations map[string]*string

func annotate(ctx context.Context, c *kube.Client, resource schema.GroupVersionResource, name string, values annotations) error {
	patch, _ := json.Marshal(map[string]map[string]annotations{"metadata": {"annotations": values}}) // strings always encode
	_, err := c.Metadata.Resource(resource).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// readConfigs returns the named service configs, which needs a right on those alone, or all if none is named.
func readConfigs(ctx context.Context, c *kube.Client, names []string) (configs []*api.ShturvalServiceConfig, _ error) {
	if len(names) == 0 {
		var list api.ShturvalServiceConfigList
		err := c.List(ctx, &list)
		for i := range list.Items {
			configs = append(configs, &list.Items[i])
		}
		return configs, overview.ExplainMissingCRDs(err)
	}
	for _, name := range names {
		ssc, err := serviceconfig.Get(ctx, c, name)
		if err != nil {
			return nil, overview.ExplainMissingCRDs(err)
		}
		if ssc == nil {
			var list api.ShturvalServiceConfigList
			_ = c.List(ctx, &list) // it is only for a suggestion
			return nil, cmp.Or(overview.New(list.Items, nil).Check(name), fmt.Errorf("%s was created this moment; try again", name))
		}
		configs = append(configs, ssc)
	}
	return configs, nil
}

// subject is the service config that a command is about.
type subject struct {
	kube *kube.Client
	ssc  *api.ShturvalServiceConfig
	// patches is empty for a user who may not list them.
	patches []api.ShturvalServicePatch
	mode    api.Mode
}

func (t *target) readSubject(ctx context.Context, name string) (s subject, err error) {
	if s.kube, err = t.connect(); err != nil {
		return s, err
	}
	configs, err := readConfigs(ctx, s.kube, []string{name})
	if err != nil {
		return s, err
	}
	s.ssc = configs[0]
	s.patches, err = serviceconfig.Patches(ctx, s.kube, name)
	if s.mode = serviceconfig.MergedMode(s.ssc, s.patches); err != nil && len(s.ssc.Status.AppliedPatches) > 0 {
		s.mode = s.ssc.Status.AppliedMode
	}
	return s, nil
}

// readWritable is readSubject for a rollback or an abort, and refuses one that the executor would not carry out.
func (t *target) readWritable(ctx context.Context, name string, resume bool) (subject, error) {
	s, err := t.readSubject(ctx, name)
	if err != nil {
		return s, err
	}
	switch request := serviceconfig.RequestsOf(s.ssc); {
	case s.ssc.DeletionTimestamp != nil:
		return s, fmt.Errorf("%s is being deleted; to stop that, run `wheelhouse suspend %[1]s`", name)
	case s.mode == api.ModeManual:
		return s, fmt.Errorf("the mode of %s is manual, so wheelhouse does not write to it; use the Helm CLI, or run `wheelhouse suspend %[1]s`, set the mode to auto, and repeat this with --resume", name)
	case s.mode != api.ModeAuto:
		return s, fmt.Errorf("the mode of %s is %s; set it to auto, in the service config and in its patches", name, s.mode)
	case request.Suspended && !resume:
		return s, fmt.Errorf("%s is suspended%s; pass --resume to lift the suspension with this request", name, inBrackets(request.Reason))
	}
	return s, nil
}

// request writes an annotation. With resume, the same write lifts a suspension, so the waiting input gets no turn in between.
func (s subject) request(ctx context.Context, key, value string, resume bool) error {
	values := annotations{key: &value}
	if resume {
		values[api.AnnotationSuspend] = nil
	}
	return annotate(ctx, s.kube, serviceconfig.Resource, s.ssc.Name, values)
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + terminal.Line(text) + ")"
}

func parseRevision(text string) (int, error) {
	revision, err := strconv.Atoi(text)
	if err != nil || revision < 1 {
		return 0, fmt.Errorf("%q is no revision; name one by the number that `wheelhouse history` shows", text)
	}
	return revision, nil
}

// confirm asks a question. No answer is a no.
func confirm(cmd *cobra.Command, question string) bool {
	fmt.Fprintf(cmd.ErrOrStderr(), "\n%s [y/N] ", question)
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

func isInteractive(cmd *cobra.Command) bool {
	file, isFile := cmd.InOrStdin().(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
