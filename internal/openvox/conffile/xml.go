package conffile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"strings"
)

// CheckLogback reports text that logback would not take from an XML attribute
// as it stands.
func CheckLogback(text string) error {
	if err := CheckPrintable(text); err != nil {
		return err
	}
	switch {
	case strings.Contains(text, "${"):
		return errors.New(`logback would expand "${"; remove it`)
	case strings.TrimSpace(text) != text:
		return errors.New("starts or ends with a space; remove it")
	}
	return nil
}

// XML writes a struct that is tagged for encoding/xml.
func XML(doc any) string {
	out, err := xml.MarshalIndent(doc, "", "    ")
	if err != nil {
		panic(fmt.Sprintf("conffile: write XML: %v", err))
	}
	return string(out) + "\n"
}
