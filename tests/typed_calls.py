"""A user's calls, which `make lint` checks and nothing runs. mypy fails on an `ignore` that is not needed."""

import pagekin


def right() -> None:
    pagekin.cluster("crawl", threshold="auto", keep=["label"], memory="2G", jobs=None).save("saved")
    pagekin.extract("crawl", format="markdown", group_by="site")
    pagekin.Extraction("crawl", describe=True, unique=True).close()
    pagekin.sites.cluster("crawl", clusters=3, content="text")


def wrong() -> None:
    pagekin.cluster("crawl", treshold=0.5)  # type: ignore[call-arg]
    pagekin.cluster("crawl", measure="layuot")  # type: ignore[arg-type]
    pagekin.extract("crawl", formt="html")  # type: ignore[call-arg]
    pagekin.Extraction("crawl", min_samples="2")  # type: ignore[arg-type]
    pagekin.assign("saved", "crawl", measure="blend")  # type: ignore[call-arg]
    pagekin.hubs.detect("crawl", htmlfield="body")  # type: ignore[call-arg]
