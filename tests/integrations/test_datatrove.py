import json
from collections import Counter

import pytest

import pagekin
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
