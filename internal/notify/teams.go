package notify

import "strings"

// cardEscaper disarms the two functions that a card expands even where it takes no Markdown.
var cardEscaper = strings.NewReplacer("{{DATE(", "{{ DATE(", "{{TIME(", "{{ TIME(")

type teamsPayload struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string       `json:"contentType"`
	Content     adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Schema  string          `json:"$schema"`
	Type    string          `json:"type"`
	Version string          `json:"version"`
	Body    []richTextBlock `json:"body"`
	Actions []cardAction    `json:"actions,omitempty"`
}

type richTextBlock struct {
	Type    string    `json:"type"`
	Inlines []textRun `json:"inlines"`
}

type textRun struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	Weight string `json:"weight,omitempty"`
}

type cardAction struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// teamsMessage is for a Workflows address. Its text is in TextRuns, since a TextBlock would be read as Markdown.
func teamsMessage(m Message) teamsPayload {
	card := adaptiveCard{Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2"}
	add := func(text, weight string) {
		card.Body = append(card.Body, richTextBlock{"RichTextBlock", []textRun{{"TextRun", cardEscaper.Replace(text), weight}}})
	}
	add(m.title(), "bolder")
	for _, line := range m.lines() {
		add(line, "")
	}
	if m.Link != "" {
		card.Actions = []cardAction{{"Action.OpenUrl", linkText, m.Link}}
	}
	return teamsPayload{"message", []teamsAttachment{{"application/vnd.microsoft.card.adaptive", card}}}
}
