package bus

// QueueWindows is the executor's, for the status of the change windows. It has one key for all of them.
const QueueWindows Queue = "helm-executor-windows"
