package conffile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Section is one section of a file in Puppet's INI dialect. The dialect has no
// escapes, so Set refuses what it cannot carry.
type Section struct {
	Name     string
	settings []setting
}

type setting struct{ key, value string }

var (
	iniKey         = regexp.MustCompile(`^\w+$`)
	bracedVariable = regexp.MustCompile(`\$\{(\w+)\}`)
	ambiguousEnd   = regexp.MustCompile(`\$\{\w+\}\w|\$\w*\$\{\w+\}`)
	variable       = regexp.MustCompile(`\$\w+`)
	braces         = regexp.MustCompile(`\{([^}]+)\}`)
	fileOption     = regexp.MustCompile(`^ *((owner|group) *= *(root|service)|mode *= *[0-7]{3,4}) *$`)
)

// Set puts a setting at the end of the section and drops an earlier one of the
// same key, since Puppet would use the first. On an error, nothing changes.
//
// ${name} is written as $name. Puppet gives both the same meaning, but the
// parser of Puppet 7 takes the braces for file options and discards the file.
func (s *Section) Set(key, value string) error {
	if !iniKey.MatchString(key) {
		return errors.New("a setting's name may hold only ASCII letters, digits and _")
	}
	if ambiguousEnd.MatchString(value) {
		return errors.New("${name} cannot be written right before a letter, digit or _, or right after another $; spell the value out")
	}
	value = bracedVariable.ReplaceAllString(value, "$$$1")
	if err := checkINIValue(value); err != nil {
		return err
	}
	if slices.Contains(variable.FindAllString(value, -1), "$"+key) {
		return fmt.Errorf("$%s refers to the setting itself, which Puppet cannot resolve; spell the value out", key)
	}
	s.settings = slices.DeleteFunc(s.settings, func(old setting) bool { return old.key == key })
	s.settings = append(s.settings, setting{key, value})
	return nil
}

func checkINIValue(value string) error {
	if err := CheckPrintable(value); err != nil {
		return err
	}
	if strings.Trim(value, ` "'`) != value {
		return errors.New("starts or ends with a space or a quote, which Puppet would strip; remove it")
	}
	at := braces.FindStringSubmatchIndex(value)
	if at == nil {
		return nil
	}
	for option := range strings.SplitSeq(value[at[2]:at[3]], ",") {
		if at[1] != len(value) || !fileOption.MatchString(option) {
			return errors.New("holds {...}, which Puppet reads as file options; remove the braces, or end the value with options such as {owner = service, group = root, mode = 0640}")
		}
	}
	return nil
}

// CheckPrintable reports a line break or another invisible character in text.
func CheckPrintable(text string) error {
	for _, r := range text {
		if !unicode.IsGraphic(r) {
			return fmt.Errorf("holds the line break or control character %U; remove it", r)
		}
	}
	return nil
}

// INI writes the sections that have settings.
func INI(sections ...Section) string {
	var out strings.Builder
	for _, section := range sections {
		if len(section.settings) == 0 {
			continue
		}
		if out.Len() > 0 {
			out.WriteString("\n")
		}
		fmt.Fprintf(&out, "[%s]\n", section.Name)
		for _, s := range section.settings {
			out.WriteString(strings.TrimSuffix(s.key+" = "+s.value, " ") + "\n")
		}
	}
	return out.String()
}
