#!/bin/sh
# Encrypts the files under plain/ again, and the Secret of the stories. It needs sops on PATH.
set -eu
cd "$(dirname "$0")"
public() { sed -n 's/^# public key: //p' "$1"; }
key=$(public key.txt) other=$(public wrong-key.txt)
data='^(data|stringData)$'

encrypt() {
	from=$1 to=$2
	shift 2
	sops encrypt --age "$key" "$@" "plain/$from" >"$to"
}
encrypt secret.yaml secret.yaml --encrypted-regex "$data"
encrypt secret.yaml whole.yaml
encrypt secret.yaml unencrypted-regex.yaml --unencrypted-regex '^(apiVersion|kind|metadata)$'
encrypt secret.yaml encrypted-suffix.yaml --encrypted-suffix ata
encrypt secret.json secret.json --encrypted-regex "$data"
encrypt documents.yaml documents.yaml --encrypted-regex '^spec$'
encrypt documents.yaml documents-whole.yaml
encrypt config.yaml config.yaml --encrypted-regex '^spec$'
encrypt login.env login.env
encrypt key.bin key.bin
encrypt values.yaml values.yaml

# These settings have no flag.
rules=$(mktemp)
trap 'rm "$rules"' EXIT
configured() {
	echo "creation_rules: [{$3}]" >"$rules"
	sops --config "$rules" encrypt "$1" >"$2"
}
configured plain/secret.yaml mac-only.yaml "age: '$key', encrypted_regex: '$data', mac_only_encrypted: true"
configured plain/secret.yaml two-recipients.yaml "age: '$other,$key', encrypted_regex: '$data'"
configured plain/secret.yaml key-groups.yaml "key_groups: [{age: [$key]}, {age: [$other]}], encrypted_regex: '$data'"
configured plain/documents.yaml comment-regex.yaml "age: '$key', encrypted_comment_regex: 'sops:enc'"

stories=../../../../tests/stories/testdata/sops
cp key.txt wrong-key.txt "$stories"
configured plain/story.yaml "$stories/secret.yaml" "age: '$key', encrypted_regex: '$data', mac_only_encrypted: true"
