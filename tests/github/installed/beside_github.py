"""Run act with the loopback GitHub beside it, since no other server can be reached from act's network namespace.

The first argument is a JSON file with the server's state, which is read before the run and written after it.
"""

import json
import subprocess
import sys
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from workflows import GitDatabase, GitHub

path, command = Path(sys.argv[1]), sys.argv[2:]
state = json.loads(path.read_text())
with GitHub() as server:
    server.database = GitDatabase(Path(state["origin"]))
    server.pull, server.labels, server.read_only = state["pull"], state["labels"], state["read_only"]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    variables = {"API_URL": server.url, "GRAPHQL_URL": f"{server.host}/api/graphql", "REPOSITORY": "acme/robot"}
    command += [f"--env=GITHUB_{name}={value}" for name, value in variables.items()]
    code = subprocess.run([*command, f"--secret=GITHUB_TOKEN={server.token}"]).returncode
    path.write_text(json.dumps({"comments": server.comments, "requests": server.requests}))
sys.exit(code)
