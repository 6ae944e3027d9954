"""One module for each client, used as its documentation says and with its defaults.

A module has classes that take a base URL. Their methods, which may be async, are named by the rows:

- `call(input)` gives the answer's text;
- `stream(input)` iterates the text deltas;
- `embed(texts)` gives a float32 array. numpy is imported there, so that it does not count towards process start.

The methods of the two modules of features take a size, and give something of that length.
"""

KEY = "benchmark-key"
MODEL = "gpt-5"
EMBEDDING_MODEL = "text-embedding-3-small"
