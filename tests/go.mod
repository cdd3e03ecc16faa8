module github.com/wheelhouse-operator/wheelhouse/tests

go 1.26.0

require github.com/wheelhouse-operator/wheelhouse v0.0.0

replace github.com/wheelhouse-operator/wheelhouse => ../
