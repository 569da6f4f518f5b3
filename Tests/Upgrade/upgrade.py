"""Usage: upgrade.py COMMIT OLD_HUBD NEW_HUBD

Checks that NEW_HUBD keeps the promises of the release COMMIT, whose binary is OLD_HUBD. Both binaries live through the
same day, and each fact that is seen of the old one, such as "topic hub/status is retained", must be seen of the new.
"""

import collections
import subprocess
import sys
from pathlib import Path

import commands
import data
import routes
import topics
from home import Home


def observe(part, binary):
    with Home(binary, getattr(part, "SECOND_DOOR", "")) as home, home.running():
        return set(part.facts(home))


def version(binary):
    return [int(part) for part in subprocess.check_output([binary, "--version"], text=True).split()[1].split(".")]


def main(commit, old, new):
    Home.has_more = b'"homekit"' in subprocess.check_output([old, "schema"])
    faults, counts = list(data.faults(old, new)), collections.Counter()
    for part, page in ((commands, None), (topics, "docs/topics.md"), (routes, "docs/web.md")):
        promised = observe(part, old)
        counts.update(fact.split()[0] for fact in promised)
        faults += [f"no longer so: {fact}" for fact in sorted(promised - observe(part, new))]
        if page:
            text = subprocess.check_output(["git", "show", f"{commit}:{page}"], text=True)
            faults += [f"{part.__name__}.py does not try {name}" for name in part.untried(text, promised)]
    if counts["command"] < 40 or not counts["flag"] or not counts["key"]:
        faults.append("the release's help or schema was not understood")
    if version(new) <= version(old):
        faults.append("the version is not above the release's, so apt would not upgrade to it")
    seen = ", ".join(f"{count} of {kind}s" for kind, count in sorted(counts.items()))
    print(*faults, f"{commit[:7]}: a data folder, a backup, and facts: {seen}. {len(faults)} broken.", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *(Path(word).resolve() for word in sys.argv[2:])) if len(sys.argv) == 4 else __doc__)
