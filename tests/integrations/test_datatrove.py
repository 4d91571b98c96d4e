import json
import pickle
from collections import Counter

import pytest

import pagekin
from tests.duplicates import articles
from tests.templates.crawls import CRAWL
from tests.templates.weeks import FIRST, save

pytest.importorskip("datatrove")


def test_a_pipeline_on_local_files(tmp_path):
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter

    from pagekin.datatrove import TemplateFilter

    def written(folder):
        return [
            json.loads(line)["metadata"]
            for path in folder.iterdir()
            for line in path.read_text().splitlines()
        ]

    ids = save(saved := tmp_path / "saved", FIRST, group_by="host")
    pagekin.templates.name(saved, ids["shop-product"], "product")
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.jsonl").write_text(CRAWL.read_text() + '{"id": "x", "html": "plain text"}\n')
    dropped = JsonlWriter(str(tmp_path / "dropped"), compression=None)
    steps = [
        JsonlReader(str(tmp_path / "in"), text_key="html"),
        TemplateFilter(saved, max_per_template=3, drop="product", exclusion_writer=dropped),
        JsonlWriter(str(tmp_path / "kept"), compression=None),
    ]
    LocalPipelineExecutor(steps, logging_dir=str(tmp_path / "logs")).run()
    expected = {(label, cluster): 3 for label, cluster in ids.items() if label != "shop-product"}
    expected |= {("shop-checkout", -1): 1, ("blog-not_found", -1): 1}
    assert Counter((each["label"], each["template"]) for each in written(tmp_path / "kept")) == expected
    reasons = Counter(each["filter_reason"] for each in written(tmp_path / "dropped"))
    assert reasons == {"dropped": 26, "over_limit": 54, "unusable": 1}


@pytest.mark.parametrize("is_saved", [False, True])
def test_the_extractor_in_a_pipeline(is_saved, tmp_path):
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter

    from pagekin.datatrove import TextExtractor

    pages, saved = articles.crawl(), tmp_path / "saved" if is_saved else None
    if saved:
        expected = pagekin.extract(pages, group_by="host", format="markdown", save=saved).to_dict("records")
    else:
        expected = [pagekin.extract_page(page["html"], page["url"], "markdown") for page in pages]
    no_url = {"id": "no url", "html": pages[1]["html"]}
    expected.append(pagekin.extract_page(no_url["html"], format="markdown") | {"cluster": -1})
    empty = [{"id": "empty", "html": "<html><body></body></html>"}, {"id": "image", "html": "GIF89a\0\0"}]
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.jsonl").write_text("".join(json.dumps(p) + "\n" for p in [*pages, no_url, *empty]))
    step = pickle.loads(pickle.dumps(TextExtractor(saved, format="markdown", metadata=True)))
    steps = [
        JsonlReader(str(tmp_path / "in"), text_key="html"),
        step,
        JsonlWriter(str(tmp_path / "out"), compression=None),
    ]
    stats = LocalPipelineExecutor(steps, logging_dir=str(tmp_path / "logs")).run().stats[1]
    written = list(map(json.loads, (tmp_path / "out" / "00000.jsonl").read_text().splitlines()))
    assert [(doc["text"], doc["metadata"]["page_title"]) for doc in written] == [
        (each["text"], each["title"]) for each in expected
    ]
    assert articles.article("coast1")[2] in step.extract(no_url["html"])
    assert [stats[name].total for name in ("total", "forwarded", "dropped")] == [17, 15, 2]
    if saved:
        assert [doc["metadata"]["template"] for doc in written] == [each["cluster"] for each in expected]


def test_the_extractor_refuses_mistakes_before_any_task_starts():
    from pagekin.datatrove import TextExtractor

    with pytest.raises(pagekin.UsageError, match="format must be"):
        TextExtractor(format="xml")
    with pytest.raises(pagekin.UsageError, match="extract --save"):
        TextExtractor(pagekin.cluster(articles.crawl()))
