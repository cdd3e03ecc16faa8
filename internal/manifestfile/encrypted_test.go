package manifestfile

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelhouse-operator/wheelhouse/internal/sops"
)

// sample returns a file that the real sops wrote, or its input.
func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/sops/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

type files map[string]string

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func keyed(text string) Options {
	return Options{AgeKeys: map[string][]byte{"age.agekey": []byte(text)}}
}

func (f files) read(t *testing.T, opts Options, paths ...string) []Object {
	t.Helper()
	objects, err := ReadFS(f.fs(), paths, opts)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func contents(objects []Object) (all []map[string]any) {
	for _, obj := range objects {
		all = append(all, obj.Object)
	}
	return all
}

func crlf(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") }

func TestWhatSOPSWroteIsDecryptedToItsInput(t *testing.T) {
	keys := keyed(crlf(sample(t, "key.txt")))
	keys.AgeKeys["identity.asc"] = []byte("-----BEGIN PGP PRIVATE KEY BLOCK-----\n")
	for name, input := range map[string]string{
		"secret.yaml": "secret.yaml", "whole.yaml": "secret.yaml", "unencrypted-regex.yaml": "secret.yaml", "encrypted-suffix.yaml": "secret.yaml",
		"mac-only.yaml": "secret.yaml", "two-recipients.yaml": "secret.yaml", "secret.json": "secret.json",
		"documents.yaml": "documents.yaml", "documents-whole.yaml": "documents.yaml", "comment-regex.yaml": "documents.yaml",
	} {
		t.Run(name, func(t *testing.T) {
			want := contents(files{name: sample(t, "plain/"+input)}.read(t, keys))
			for _, text := range []string{sample(t, name), crlf(sample(t, name))} {
				got := files{name: text}.read(t, keys)
				if !reflect.DeepEqual(contents(got), want) || !got[0].Encrypted || got[0].Sealed {
					t.Errorf("got %v (encrypted %t, sealed %t), want %v", contents(got), got[0].Encrypted, got[0].Sealed, want)
				}
			}
		})
	}
	joined := files{"all.yaml": sample(t, "secret.yaml") + "---\n" + second + "---\n" + sample(t, "documents.yaml")}.read(t, keys)
	if len(joined) != 4 || joined[1].Encrypted || !joined[3].Encrypted {
		t.Errorf("files joined end to end gave %v", joined)
	}
	moved := files{"a.yaml": strings.Replace(sample(t, "mac-only.yaml"), "namespace: shop", "namespace: other", 1)}.read(t, keys)
	if moved[0].GetNamespace() != "other" {
		t.Errorf("with mac_only_encrypted, the edited namespace is %q", moved[0].GetNamespace())
	}
}

func TestWithoutAKeyValuesArePlaceholdersOfTheirType(t *testing.T) {
	objects := files{"a.yaml": sample(t, "secret.yaml"), "b.yaml": sample(t, "documents.yaml"), "c.yaml": sample(t, "key-groups.yaml")}.read(t, Options{})
	for _, obj := range objects {
		if !obj.Sealed || !obj.Encrypted || obj.Object["sops"] != nil || strings.Contains(fmt.Sprint(obj.Object), "ENC[") {
			t.Errorf("%s is %v, sealed %t", obj.Source, obj.Object, obj.Sealed)
		}
	}
	token, _, _ := unstructured.NestedString(objects[0].Object, "data", "token")
	if decoded, _ := base64.StdEncoding.DecodeString(token); string(decoded) != sops.Placeholder {
		t.Errorf("data.token = %q", token)
	}
	want := map[string]any{
		"count": int64(0), "ratio": int64(0), "enabled": false, "nothing": nil, "date": "1970-01-01T00:00:00Z",
		"list": []any{sops.Placeholder, map[string]any{"nested": []any{int64(0), false}}},
	}
	if got := objects[1].Object["spec"]; !reflect.DeepEqual(got, want) {
		t.Errorf("spec = %v, want %v", got, want)
	}
}

func TestDecryptionFailsWithItsCauseAndNoValue(t *testing.T) {
	secret, key := sample(t, "secret.yaml"), keyed(sample(t, "key.txt"))
	password := regexp.MustCompile(`(?m)^ *password: .*\n`)
	documents := strings.Split(sample(t, "documents.yaml"), "\n---\n")
	for _, tt := range []struct {
		name, text string
		opts       Options
		want       string
	}{
		{"wrong key", secret, keyed(sample(t, "wrong-key.txt")), `none of the age keys fits; it is encrypted for "age1`},
		{"empty Secret", secret, Options{AgeKeys: map[string][]byte{}}, "holds no age key"},
		{"cut key", secret, keyed("AGE-SECRET-KEY-1hunter2"), "line 1 of the Secret's item"},
		{"edited name", strings.Replace(secret, "name: db", "name: other", 1), key, "MAC does not match"},
		{"removed value", password.ReplaceAllString(secret, ""), key, "MAC does not match"},
		{"removed document", documents[0], key, "MAC does not match"},
		{"value replaced by hand", password.ReplaceAllString(sample(t, "mac-only.yaml"), "    password: hunter2\n"), key, "MAC does not match"},
		{"renamed key", strings.Replace(secret, "password:", "other:", 1), key, `"stringData.other" is damaged, or was moved`},
		{"damaged value", strings.Replace(secret, "password: ENC[AES256_GCM,data:", "password: ENC[AES256_GCM,data:!", 1), key, "is damaged"},
		{"no metadata", secret[:strings.Index(secret, "\nsops:")], Options{}, "`sops` section is missing"},
		{"key groups", sample(t, "key-groups.yaml"), key, "key groups"},
		{"not for age", strings.Replace(secret, "    age:", "    pgp:", 1), key, "not encrypted for an age key"},
		{"encrypted kind and no key", sample(t, "whole.yaml"), Options{}, "--encrypted-regex"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := ReadFS(files{"a.yaml": tt.text}.fs(), nil, tt.opts)
			if text := fmt.Sprint(err); !errors.Is(err, ErrDecryption) || !strings.HasPrefix(text, "a.yaml") || !strings.Contains(text, tt.want) || strings.Contains(text, "hunter2") {
				t.Errorf("error = %v, want one with %q and no value", err, tt.want)
			}
		})
	}
}

func TestFilesAreDecryptedBeforeKustomizeSeesThem(t *testing.T) {
	tree := files{
		"kustomization.yaml": `namespace: prod
resources: [secret.yaml, target.yaml, plain.yaml]
patches: [{path: patch.json}]
secretGenerator:
- {name: generated, envs: [login.env], files: [key.bin, v=values.yaml]}
- {name: literal, literals: [a=b]}
generatorOptions: {disableNameSuffixHash: true}
`,
		"target.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: json}}", "patch.json": sample(t, "secret.json"), "plain.yaml": configMap("plain"),
	}
	for _, name := range []string{"secret.yaml", "login.env", "key.bin", "values.yaml"} {
		tree[name] = sample(t, name)
	}
	for _, opts := range []Options{{}, keyed(sample(t, "key.txt"))} {
		byName := map[string]Object{}
		for _, obj := range tree.read(t, opts) {
			byName[obj.GetName()] = obj
			if want := obj.GetName() != "plain" && obj.GetName() != "literal"; obj.Encrypted != want || obj.Sealed != (want && opts.AgeKeys == nil) || obj.GetNamespace() != "prod" {
				t.Errorf("%s/%s: encrypted %t, sealed %t", obj.GetNamespace(), obj.GetName(), obj.Encrypted, obj.Sealed)
			}
		}
		if opts.AgeKeys == nil {
			continue
		}
		for _, name := range []string{"db", "json"} {
			if got, _, _ := unstructured.NestedString(byName[name].Object, "stringData", "password"); got != "hunter2" {
				t.Errorf("the password of %s is %q", name, got)
			}
		}
		for key, want := range map[string]string{"PASSWORD": "hunter2", "EMPTY": "", "URL": "a=b", "key.bin": sample(t, "plain/key.bin"), "v": "db:\n    password: \"hunter2\"\n"} {
			encoded, found, _ := unstructured.NestedString(byName["generated"].Object, "data", key)
			if got, _ := base64.StdEncoding.DecodeString(encoded); !found || string(got) != want {
				t.Errorf("the generated %s is %q, want %q", key, got, want)
			}
		}
	}

	// Kustomize quotes the value that it cannot cut at the delimiter.
	tree["kustomization.yaml"] = `resources: [secret.yaml, plain.yaml]
replacements:
- source: {kind: Secret, fieldPath: stringData.password, options: {delimiter: /, index: 5}}
  targets: [{select: {name: plain}, fieldPaths: [data.a]}]
`
	if _, err := ReadFS(tree.fs(), nil, keyed(sample(t, "key.txt"))); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "out of bounds") {
		t.Errorf("error = %v, want the cause and no value", err)
	}
}
