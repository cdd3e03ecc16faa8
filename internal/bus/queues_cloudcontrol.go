package bus

// The queues of the Cloud Control modules.
const (
	QueueSecrets    Queue = "secrets-generator"
	QueueTicketKeys Queue = "stek-rotator"
	QueuePrimaries  Queue = "primary-selector"
	QueueServerSide Queue = "config-renderer-serverside"
)
