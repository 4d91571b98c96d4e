"""Learning what a template's pages show about their main text."""

from collections.abc import Sequence

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata.reading import learn_slots, page_title
from pagekin.engine.extraction.rules import Rule, TextRule, as_learned
from pagekin.engine.extraction.scorer.evidence import different_pages, learn_evidence
from pagekin.engine.extraction.scorer.model import shipped_model
from pagekin.engine.extraction.text.knowledge import packed, unpacked
from pagekin.engine.extraction.text.remembering import as_bits, page_key
from pagekin.engine.extraction.text.scoring import choice_of, main_blocks

PAGES_FOR_SLOTS = 8


def learn_text(sample: Sequence[Document]) -> Rule:
    """Empty if the sample has no two different pages. It has no selectors until it is `summarised`."""
    model = shipped_model()
    by_address = {document.url or number: document for number, document in enumerate(sample)}
    scored = [(document, page) for document in by_address.values() if (page := model.score(document))]
    if len(scored) < 2:
        return Rule()
    different = different_pages([page for _, page in scored], [page_title(each) for each, _ in scored])
    if len(different) < 2:
        return Rule()
    evidence = learn_evidence([scored[each][1] for each in different])
    choices = [choice_of(document, page, evidence) for document, page in scored]
    shown = different[:: -(-len(different) // PAGES_FOR_SLOTS)]
    slots = learn_slots([scored[each][0] for each in shown], [choices[each].kept for each in shown])
    known = {
        page_key(document): as_bits(choice) for (document, _), choice in zip(scored, choices, strict=True)
    }
    return Rule(as_learned(TextRule(evidence=packed(evidence, slots))), choices=known)


def summarised(rule: TextRule, sample: Sequence[Document]) -> TextRule:
    """With selectors that show people where the text was found. They decide nothing until they are edited."""
    from pagekin.engine.extraction.text.summary import summarise

    if rule.is_obeyed:
        return rule
    evidence = unpacked(rule.evidence).evidence
    content, drop = summarise(sample, [main_blocks(document, evidence).kept for document in sample])
    return as_learned(rule._replace(content=content, drop=drop))
