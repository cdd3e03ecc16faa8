{{ fail "a library renders no manifest" }}
