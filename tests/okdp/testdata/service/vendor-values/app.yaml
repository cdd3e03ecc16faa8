image: {tag: fixed}
debug: true
