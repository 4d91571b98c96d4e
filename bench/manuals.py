"""Further sites with page types: manuals from Debian's packages, model-labelled by rules on paths.

It needs `apt-get` and `dpkg-deb`, and keeps what it downloads in bench/results.
"""

import json
import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bench.harness import RESULTS

PAGES_A_TYPE, LARGEST_PAGE = 40, 600_000
MANUALS = {
    "openjdk-17-doc": {
        "use": r"/class-use/",
        "package": r"package-summary",
        "tree": r"package-tree",
        "index": r"index-files/",
        "class": r"java\.base/(?!.*class-use).*/[A-Z][\w.]*\.html",
    },
    "python3.11-doc": {"index": r"genindex-", "doc": r"/(library|c-api|howto|tutorial)/"},
    "python-django-doc": {"source": r"_modules/django", "doc": r"/(ref|topics|releases)/"},
    "postgresql-doc-15": {
        "command": r"/sql-(create|alter|drop)",
        "section": r"/(datatype|functions|ddl|catalog|runtime)-",
    },
    "qtbase5-doc-html": {
        "members": r"-members\.html",
        "example": r"-example\.html",
        "class": r"/q[a-z]+\.html",
    },
    "apache2-doc": {
        "module": r"/en/mod/mod_",
        "guide": r"/en/(howto|programs|vhosts|rewrite|misc|developer)/",
    },
    "sqlite3-doc": {"api": r"/c3ref/", "syntax": r"/syntax/", "release": r"/releaselog/"},
    "scala-doc": {"index": r"/index/index-", "class": r"library/scala/.*/[A-Z]"},
    "libstdc++-12-doc": {
        "source": r"/user/a\d+_source",
        "dir": r"/user/dir_",
        "index": r"/user/functions_",
        "manual": r"/manual/",
    },
    "libcommons-lang3-java-doc": {
        "use": r"/class-use/",
        "package": r"package-summary",
        "tree": r"package-tree",
        "class": r"(?<!-use)/[A-Z][\w.]*\.html",
    },
    "libvte-2.91-doc": {
        "callable": r"/(method|func|ctor)\.",
        "property": r"/property\.",
        "enum": r"/(enum|flags)\.",
    },
    "erlang-doc": {
        "module": r"/lib/(stdlib|kernel)-[^/]*/doc/html/(gen_|erl_)",
        "notes": r"/notes\.html",
        "index": r"/lib/[^/]*/doc/html/index\.html",
    },
    "libghc-lens-doc": {
        "module": r"/html/[A-Z][\w-]*\.html",
        "index": r"/doc-index-",
        "source": r"/html/src/",
    },
    "python-pandas-doc": {"api": r"/reference/api/", "guide": r"/(user_guide|whatsnew)/"},
    "git-doc": {"command": r"/git-[a-z-]+\.html", "article": r"/(howto|technical)/"},
    "libgtk-3-doc": {"index": r"/api-index", "widget": r"/Gtk[A-Z]\w*\.html"},
    "python-sklearn-doc": {"api": r"/modules/generated/", "example": r"/auto_examples/.*/plot_"},
    "libglibmm-2.4-doc": {"members": r"-members\.html", "class": r"/class(?!.*-members)", "dir": r"/dir_"},
    "libghc-vector-doc": {"module": r"/html/Data-[\w-]*\.html", "source": r"/html/src/"},
    "libcommons-io-java-doc": {
        "use": r"/class-use/",
        "package": r"package-summary",
        "class": r"(?<!-use)/[A-Z][\w.]*\.html",
    },
    "libjson-glib-doc": {
        "callable": r"/(method|func|ctor)\.",
        "class": r"/(class|struct)\.",
        "enum": r"/(enum|error)\.",
    },
    "python-sympy-doc": {"source": r"/_modules/", "doc": r"/html/modules/"},
}


def manual_pages(package: str, types: dict[str, str]) -> list[dict[str, Any]]:
    kept = RESULTS / "manuals" / f"{package}.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(
                ["apt-get", "download", "-qq", package], cwd=folder, check=True, capture_output=True
            )
            subprocess.run(["dpkg-deb", "-x", *Path(folder).glob("*.deb"), folder], check=True)
            files = sorted(file for file in Path(folder).rglob("*.html") if file.is_file())
            files = [
                file
                for file in random.Random(0).sample(files, len(files))
                if file.stat().st_size <= LARGEST_PAGE
            ]
            rows = [
                {"site": package, "label": f"{package}/{name}", "html": file.read_text(errors="replace")}
                for name, rule in types.items()
                for file in [file for file in files if re.search(rule, str(file))][:PAGES_A_TYPE]
            ]
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(rows))
    return list(json.loads(kept.read_text()))
