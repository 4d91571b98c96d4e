"""Learning what a template's pages show about their main text."""

from collections.abc import Sequence

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata.reading import learn_slots, page_title
from pagekin.engine.extraction.rules import TextRule, as_learned
from pagekin.engine.extraction.scorer.evidence import different_pages, learn_evidence
from pagekin.engine.extraction.scorer.model import shipped_model
from pagekin.engine.extraction.text.knowledge import packed, unpacked
from pagekin.engine.extraction.text.scoring import choice_of, main_blocks


def learn_text(sample: Sequence[Document]) -> TextRule | None:
    """None if the sample has no two different pages. The rule has no selectors until it is `summarised`."""
    model = shipped_model()
    by_address = {document.url or number: document for number, document in enumerate(sample)}
    scored = [(document, page) for document in by_address.values() if (page := model.score(document))]
    if len(scored) > 1:
        titles = [page_title(document) for document, _ in scored]
        scored = [scored[each] for each in different_pages([page for _, page in scored], titles)]
    if len(scored) < 2:
        return None
    evidence = learn_evidence([page for _, page in scored])
    kept = [choice_of(document, page, evidence).kept for document, page in scored]
    slots = learn_slots([document for document, _ in scored], kept)
    return as_learned(TextRule(evidence=packed(evidence, slots)))


def summarised(rule: TextRule, sample: Sequence[Document]) -> TextRule:
    """With selectors that show people where the text was found. They decide nothing until they are edited."""
    from pagekin.engine.extraction.text.summary import summarise

    if rule.is_obeyed:
        return rule
    evidence = unpacked(rule.evidence).evidence
    content, drop = summarise(sample, [main_blocks(document, evidence).kept for document in sample])
    return as_learned(rule._replace(content=content, drop=drop))
