package bus

// QueueNotifiers has one key for each Notifier, so that no receiver waits for another.
const QueueNotifiers Queue = "notifier"
