package present

import "testing"

func TestAnAddressKeepsItsHostAndLosesItsLogin(t *testing.T) {
	for text, want := range map[string]string{
		"https://charts.example.test/?key=a@b":     "https://charts.example.test/",
		"https://charts.example.test?key=a@b":      "https://charts.example.test",
		"https://reader:p@ss@git.example.test/a@b": "https://git.example.test/a@b",
		"https://reader:pa?ss@git.example.test/a":  "Not a valid URL",
		"https://reader:pa/ss@git.example.test/a":  "Not a valid URL",
		"ssh://git@git.example.test/platform.git":  "ssh://git@git.example.test/platform.git",
	} {
		if got := address(text); got != want {
			t.Errorf("%s is shown as %s, want %s", text, got, want)
		}
	}
}
