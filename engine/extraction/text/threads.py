"""Where the posts of a thread start, and who wrote each, and when."""

from pagekin.engine.document.declared import NODE_KEY, microdata, text_of, things_in
from pagekin.engine.document.tree import Document
from pagekin.kernels.arrays import Bools


def find_posts(document: Document, kept: Bools) -> list[tuple[int, str, str]]:
    if b"itemtype" not in document.markup:
        return []
    firsts, posts = document.blocks["first"][kept], []
    for post in things_in(microdata(document), ("Comment", "Answer", "DiscussionForumPosting", "Question")):
        node = post[NODE_KEY]
        if ((firsts > node) & (firsts < document.nodes["end"][node])).any():
            posts.append((node, text_of(post.get("author")), text_of(post.get("datePublished"))[:10]))
    return sorted(posts) if len(posts) > 1 else []
