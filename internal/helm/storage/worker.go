package storage

// StripWorker removes from a record's annotations the worker that holds it, and that worker's heartbeat.
func StripWorker(annotations map[string]string) {
	delete(annotations, annotationHolder)
	delete(annotations, annotationHeartbeat)
}
