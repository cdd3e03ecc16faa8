package watcher

// watchCloudControl adds the subjects of the four Cloud Control modules.
func watchCloudControl(w *watcher) {
	watchSecretDefs(w)
	watchStekDefs(w)
	watchPrimaries(w)
	watchSSMDefs(w)
}
