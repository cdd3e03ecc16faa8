package notify

import (
	"strconv"
	"strings"
)

type telegramPayload struct {
	Chat     string           `json:"chat_id"`
	Topic    int64            `json:"message_thread_id,omitempty"`
	Text     string           `json:"text"`
	Entities []telegramEntity `json:"entities"`
	Preview  struct {
		Disabled bool `json:"is_disabled"`
	} `json:"link_preview_options"`
}

// telegramEntity formats a part of the text, which it counts in UTF-16 units.
type telegramEntity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

// telegramMessage has no parse mode, so nothing is markup. Telegram finds @names and
// /commands even in plain text, but not in a preformatted block, so the body is one.
func telegramMessage(m Message, channel string) telegramPayload {
	chat, topic, _ := strings.Cut(channel, ":")
	p := telegramPayload{Chat: chat, Text: m.title()}
	p.Topic, _ = strconv.ParseInt(topic, 10, 64) // it is digits, or there is none
	p.Entities, p.Preview.Disabled = []telegramEntity{{"bold", 0, length16(p.Text)}}, true
	if body := strings.Join(m.lines(), "\n"); body != "" {
		p.Entities = append(p.Entities, telegramEntity{"pre", length16(p.Text) + 1, length16(body)})
		p.Text += "\n" + body
	}
	if m.Link != "" {
		p.Text += "\n" + m.Link
	}
	return p
}
