package kube

// Target is the identity under which one release is read and written: its Helm
// records, its objects, its namespace and what its templates look up.
//
// It is a type of its own so that code which works on a release cannot be
// handed the service's client by mistake.
type Target struct{ *Client }

// AsTarget works on releases under the client's own identity.
func (c *Client) AsTarget() Target { return Target{c} }
