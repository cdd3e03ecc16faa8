package notify

import "strings"

// slackEscaper disarms the three characters from which Slack builds mentions and links.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

type slackPayload struct {
	// Text is what a phone's notification shows.
	Text        string       `json:"text"`
	Markup      bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Emoji is for plain text alone, and Verbatim for markup.
	Emoji    *bool `json:"emoji,omitempty"`
	Verbatim bool  `json:"verbatim,omitempty"`
}

// slackMessage is for an incoming webhook. Each line is a section, so that escaping cannot take it past 3,000 characters.
func slackMessage(m Message) slackPayload {
	plain := func(kind, text string) slackBlock {
		return slackBlock{kind, slackText{Type: "plain_text", Text: text, Emoji: new(false)}}
	}
	title := clip(slackEscaper.Replace(m.title()), maxTitle)
	p := slackPayload{Text: title, Blocks: []slackBlock{plain("header", title)}}
	for _, line := range m.lines() {
		p.Blocks = append(p.Blocks, plain("section", slackEscaper.Replace(line)))
	}
	if m.Link != "" {
		p.Blocks = append(p.Blocks, slackBlock{"section", slackText{Type: "mrkdwn", Text: "<" + slackEscaper.Replace(m.Link) + "|" + linkText + ">", Verbatim: true}})
	}
	return p
}
