"""No change to a folder loses a rule."""

import json
import pickle
import random
import shutil
from pathlib import Path

import pytest

import pagekin
from pagekin import PagekinError, UsageError, templates
from pagekin.cli.main import main
from pagekin.engine.extraction.rules import TextRule, as_learned
from pagekin.engine.extraction.saving import parse_rules
from pagekin.engine.extraction.upkeep import joined_texts
from pagekin.engine.templates.saved.folder import open_folder
from tests.extraction import sites
from tests.extraction.test_saved import edit, rules_in
from tests.templates.crawls import write_crawl
from tests.templates.weeks import files_in

PRODUCTS = [sites.product(number) for number in range(10)]
ARTICLES = [sites.article(number, more="<hr>" * (number % 2)) for number in range(9)]
THREADS = [sites.thread(number) for number in range(8)]
CRAWL = sites.records([*PRODUCTS, *ARTICLES, *THREADS])


def examples(pages, **fields):
    return [{"id": page["id"]} | {name: value(page) for name, value in fields.items()} for page in pages[:3]]


def product_examples(*names):
    return [{"id": page["id"]} | {name: page["values"][name] for name in names} for page in PRODUCTS[:3]]


HEADINGS = examples(ARTICLES, heading=lambda page: page["title"])


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Products are template 0, articles 1 and threads 2."""
    folder = tmp_path_factory.mktemp("made")
    pagekin.extract(CRAWL, examples=product_examples("name", "weight"), save=folder)
    for options in ({"examples": HEADINGS}, {"kind": "text"}, {"fields": "auto"}):
        pagekin.extract(CRAWL, templates=folder, save=folder, **options)
    return folder


@pytest.fixture
def saved(made, tmp_path):
    return shutil.copytree(made, tmp_path / "saved")


def values(folder, kind, pages=CRAWL):
    loaded = pagekin.load(folder)
    rows = (loaded.extract(page["html"], kind=kind) for page in pages)
    return [{key: row[key] for key in row if key not in ("cluster", "template_name")} for row in rows]


def test_one_folder_holds_every_kind_and_gives_the_first_by_default(saved, tmp_path, capsys):
    table = pagekin.extract(CRAWL, templates=saved)
    assert table["name"][:10].tolist() == [page["values"]["name"] for page in PRODUCTS]
    assert table["heading"][10:19].tolist() == [page["title"] for page in ARTICLES]
    assert pagekin.extract(CRAWL, templates=saved, kind="text")["text"][10] == ARTICLES[0]["text"]
    assert pagekin.load(saved).extract(ARTICLES[0]["html"], format="html")["text"].count("<p>") == 4
    edit(saved, auto_fields=[{"name": "mine", "selector": "h1"}])
    crawl = write_crawl(tmp_path / "crawl.jsonl", CRAWL[:1])
    assert main(["extract", str(crawl), "--with", str(saved), "--kind", "auto"]) == 0
    assert f"mine,{PRODUCTS[0]['values']['name']}," in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "txt"}, "kind must be one of"),
        ({"kind": "fields"}, "give examples"),
        ({"kind": "text", "fields": "auto"}, "does not go with"),
    ],
)
def test_a_kind_that_cannot_be_had(options, message):
    with pytest.raises(UsageError, match=message):
        pagekin.extract(CRAWL, **options)


def test_new_examples_change_only_the_templates_and_fields_that_they_name(saved):
    before = rules_in(saved)["templates"]
    makers = examples(PRODUCTS, name=lambda page: page["values"]["maker"])
    with pytest.raises(UsageError, match=r"the field 'name'.*--replace"):
        pagekin.extract(CRAWL, examples=makers, templates=saved, save=saved)
    pagekin.extract(CRAWL, examples=makers, templates=saved, save=saved, replace=True)
    after = rules_in(saved)["templates"]
    assert after["0"]["fields"].pop(0) != before["0"]["fields"].pop(0)
    assert after == before
    assert values(saved, "fields")[4]["name"] == PRODUCTS[4]["values"]["maker"]


def test_examples_teach_every_variant_of_a_merged_template(saved):
    templates.merge(saved, 1, 0)
    titles = examples(ARTICLES, big=lambda page: page["title"])
    pagekin.extract(CRAWL, examples=titles, templates=saved, save=saved)
    found = values(saved, "fields")
    assert (found[0]["weight"], found[0]["big"]) == ("1 kg", PRODUCTS[0]["values"]["name"])
    assert found[10]["heading"] == found[10]["big"] == ARTICLES[0]["title"]


def labelled(name):
    return [page | {"label": name(page)} for page in CRAWL]


def test_teaching_gives_both_parts_of_a_template_its_rules(saved):
    before = [values(saved, kind) for kind in ("text", "fields", "auto")]
    pages = labelled(lambda page: "ruled" if "<hr>" in page["html"] else page["id"].partition("-")[0])
    assert templates.teach(saved, pages, label_field="label")["cluster"].nunique() == 4
    assert [values(saved, kind) for kind in ("text", "fields", "auto")] == before


@pytest.mark.parametrize("options", [{}, {"measure": "layout"}], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_pages_keep_their_rules_through_any_corrections(tmp_path, options, seed):
    chance = random.Random(seed)
    clusters = pagekin.extract(CRAWL, save=tmp_path, **options)["cluster"].tolist()
    book = rules_in(tmp_path)
    for key, entry in book["templates"].items():
        entry["fields"] = [{"name": f"of_{key}", "selector": "title"}]
    (tmp_path / "extractors.json").write_text(json.dumps(book))
    before = [values(tmp_path, kind) for kind in ("text", "fields")]
    for step in range(6):
        ids, action = list(pagekin.load(tmp_path).names), chance.choice("mmssptu" if step else "m")
        try:
            if action == "m":
                templates.merge(tmp_path, *chance.sample(ids, min(2, len(ids))))
            elif action == "s":
                templates.split(tmp_path, chance.choice(ids), into=chance.choice([None, 2]))
            elif action == "p":
                templates.split(tmp_path, chance.choice(ids), CRAWL)
            elif action == "t":
                pages = labelled(lambda page: f"{page['id'][0]}{'<hr>' in page['html']}")
                templates.teach(tmp_path, pages, label_field="label")
            else:
                assert not pagekin.update(tmp_path, CRAWL).broken_rules
        except UsageError as error:
            assert "different" in str(error)
        assert [values(tmp_path, kind) for kind in ("text", "fields")] == before
    entries, contents = rules_in(tmp_path)["templates"], open_folder(tmp_path)
    variants = {variant.id for each in contents.saved.templates.values() for variant in each.variants}
    assert set(map(int, entries)) == variants
    carried = {
        (rule.text.learned, rule.text.evidence)
        for rule in parse_rules(contents.rules, "").of("text").values()
    }
    assert carried == {(entry["learned"], entry["evidence"]) for entry in book["templates"].values()}
    assert len(carried) == len(set(clusters) - {-1})


def redesigned(page):
    html = page["html"].replace("Weight", "Mass").replace('class="p', 'class="new_q')
    return page | {"html": html.replace('class="k', 'class="new_r').replace("<ul", "<menu")}


def test_a_redesign_keeps_the_fields_that_fit_and_the_alarm_repeats(saved):
    later = sites.records(map(redesigned, PRODUCTS))
    book = rules_in(saved)
    del book["templates"]["0"]["auto_fields"]
    (saved / "extractors.json").write_text(json.dumps(book))
    first = pagekin.update(saved, later)
    assert (first.rows[3].change, first.rows[3].previous) == ("new", 0)
    assert first.templates.extract(later[0]["html"])["name"] == PRODUCTS[0]["values"]["name"]
    for result in (first, pagekin.update(saved, later)):
        assert result.changed and [rule[:2] for rule in result.broken_rules] == [(3, "text"), (3, "weight")]
    table = pagekin.extract(later, templates=saved)
    assert table["name"].tolist() == [page["values"]["name"] for page in PRODUCTS]
    assert set(pagekin.extract(later, templates=saved, kind="text")["method"]) == {"template"}

    pagekin.extract(later, templates=saved, save=saved, kind="text")
    assert [rule.field for rule in pagekin.update(saved, later).broken_rules] == ["weight"]
    dropped = shutil.copytree(saved, saved.with_name("dropped"))
    book = rules_in(dropped)
    del book["templates"]["3"]["fields"]
    (dropped / "extractors.json").write_text(json.dumps(book))
    pagekin.extract(later, examples=product_examples("weight"), templates=saved, save=saved, replace=True)
    assert not pagekin.update(saved, later).changed and not pagekin.update(dropped, later).changed


def test_a_redesign_keeps_the_names_of_automatic_fields_and_gains_the_rest(saved):
    later = sites.records(map(redesigned, PRODUCTS))
    edit(saved, auto_fields=[{"name": "mine", "selector": "h1"}, {"name": "lost", "selector": "div.p2"}])
    assert "lost" in [rule.field for rule in pagekin.update(saved, later).broken_rules]
    assert {"mine", "mass"} < set(pagekin.extract(later, templates=saved, kind="auto")["field"])


def meanwhile(action):
    yield from CRAWL[:5]
    action()
    yield from CRAWL[5:]


WRITERS = {
    "more rules": lambda folder, pages: pagekin.extract(
        pages, examples=product_examples("code"), templates=folder, save=folder
    ),
    "new clustering": lambda folder, pages: pagekin.extract(pages, save=folder, replace=True),
    "split": lambda folder, pages: templates.split(folder, 1, pages),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_second_writer_is_refused_while_the_first_reads(saved, writer):
    refusals = []

    def second():
        with pytest.raises(PagekinError, match="another pagekin") as refusal:
            templates.name(saved, 0, "a")
        refusals.append(refusal)

    WRITERS[writer](saved, meanwhile(second))
    assert refusals


def test_cluster_holds_the_folder_while_it_reads(saved, tmp_path, monkeypatch):
    from pagekin.engine.api import cluster

    def clustered(*arguments, **options):
        assert main(["templates", "name", str(saved), "0", "a"]) == 1
        return real(*arguments, **options)

    real, crawl = cluster.cluster, write_crawl(tmp_path / "crawl.jsonl", CRAWL[:10])
    monkeypatch.setattr(cluster, "cluster", clustered)
    assert main(["cluster", str(crawl), "--save", str(saved), "--replace"]) == 0
    assert len(pagekin.load(saved)) == 1


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("name", ["extractors.json", "templates.json"])
def test_an_edit_by_hand_is_never_written_over(saved, writer, name):
    edited = files_in(saved)
    edited[name] += b"\n"
    with pytest.raises(PagekinError, match=f"{name} was changed while this ran"):
        WRITERS[writer](saved, meanwhile(lambda: (saved / name).write_bytes(edited[name])))
    assert files_in(saved) == edited


def test_an_edit_of_the_rules_does_not_stop_a_change_that_leaves_them(saved):
    pagekin.update(saved, meanwhile(lambda: edit(saved, content="h6")))
    assert rules_in(saved)["templates"]["0"]["content"] == "h6"


def state(folder):
    contents = open_folder(folder)
    return list(contents.saved.templates), contents.rules


def killed(folder, monkeypatch, write):
    """The folder as it is before each change of a name in it."""
    copies = []

    def after_a_copy(real):
        def step(*arguments, **options):
            copies.append(shutil.copytree(folder, folder.with_name(f"killed-{len(copies)}")))
            return real(*arguments, **options)

        return step

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(Path, name, after_a_copy(getattr(Path, name)))
        write()
    return copies


@pytest.mark.parametrize("writer", [*WRITERS, "no rules"])
def test_templates_and_rules_change_together_wherever_a_writer_dies(saved, monkeypatch, writer):
    write = WRITERS.get(writer, lambda folder, pages: pagekin.cluster(pages).save(folder, replace=True))
    before = state(saved)
    copies, after = killed(saved, monkeypatch, lambda: write(saved, CRAWL[:19])), state(saved)
    states = list(map(state, copies))
    assert before[1] != after[1] and states[0] == before
    assert states == [before] * states.count(before) + [after] * states.count(after)
    for copy, expected in zip(copies, states, strict=True):
        assert (copy / "extractors.json").exists() or expected[1] is None
        templates.name(copy, 0, "a")
        files = files_in(copy)
        assert (state(copy), files.get("extractors.json")) == (expected, expected[1])
        assert not [name for name in files if "next" in name]
        if writer in ("new clustering", "no rules"):
            assert before[1] in files.values()


def test_an_edit_after_a_writer_died_is_set_aside(saved, monkeypatch, caplog):
    before = files_in(saved)
    copies = killed(saved, monkeypatch, lambda: templates.split(saved, 1, CRAWL))
    copy = next(each for each in copies if state(each) == state(saved))
    (copy / "extractors.json").write_bytes(mine := before["extractors.json"] + b"\n")
    templates.name(copy, 0, "a")
    assert (state(copy), files_in(copy)["extractors.json.replaced"]) == (state(saved), mine)
    assert "that edit is in" in caplog.text


def test_a_repeated_key_is_refused_as_a_save_would_lose_one(saved):
    path = saved / "extractors.json"
    path.write_text(path.read_text().replace('"1": {', '"0": {'))
    with pytest.raises(UsageError, match="'0' appears twice"):
        pagekin.extract(CRAWL, templates=saved)


def test_a_rule_is_obeyed_unless_it_is_as_it_was_learned():
    plain, learned = TextRule(("p",), ("a",)), as_learned(TextRule(("div",), ("a",), evidence="AAAA"))
    assert plain.is_obeyed and not learned.is_obeyed and not learned._replace(title="h1").is_obeyed
    assert learned._replace(drop=()).is_obeyed and learned._replace(content=("div", "a"), drop=()).is_obeyed
    assert joined_texts([learned, plain]).is_obeyed
    joined = joined_texts([learned, as_learned(plain._replace(evidence="BBBB"))])
    assert (joined.content, joined.evidence, joined.is_obeyed) == (("div", "p"), "AAAA", False)


def test_evidence_stands_last_and_needs_no_content(saved):
    stamp = as_learned(TextRule()).learned
    edit(saved, content=[], drop=[], evidence="AAAA", learned=stamp)
    templates.split(saved, 0, CRAWL)
    assert [list(rules_in(saved)["templates"][key])[-1] for key in "03"] == ["evidence"] * 2
    rule = parse_rules(pickle.loads(pickle.dumps(pagekin.load(saved)))._rules, "").of("text")[3].text
    assert (rule.content, rule.evidence, rule.is_obeyed) == ((), "AAAA", False)
