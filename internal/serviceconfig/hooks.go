package serviceconfig

// AnnotationHookOf names the release whose hook made an object, as ReleaseName does.
const AnnotationHookOf = "wheelhouse.dev/hook-of"
