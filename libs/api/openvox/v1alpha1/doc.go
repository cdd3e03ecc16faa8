// Package v1alpha1 holds the OpenVox resources that wheelhouse reads: a Config
// and the five kinds that feed it.
//
// A Config is described in full. The other kinds list only the fields that
// reach a rendered file, and their CRDs keep every other field. Updating one of
// them through these types would drop those fields: patch it instead.
//
// A pointer field tells "not set", which takes the default, from an explicit
// false, 0 or "".
//
// +kubebuilder:object:generate=true
// +groupName=openvox.voxpupuli.org
package v1alpha1
