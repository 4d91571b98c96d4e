"""DBSCAN's three passes, each a sweep of query groups over target groups."""

from typing import NamedTuple

from pagekin.kernels.arrays import Int32s, Int64s
from pagekin.kernels.compiling import inline, kernel, loop
from pagekin.kernels.cpu.candidates import GroupIndex, Probe, find_candidates
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.groups import LENGTH, SET_RADIUS, SIZE, Groups, jaccard_bound, structure_bound
from pagekin.kernels.cpu.meeting import Context, meet
from pagekin.kernels.cpu.pairs import (
    BY_GROUP,
    BY_INDEX,
    IN_GROUP,
    Scratch,
    may_reach,
    overlap_of,
)
from pagekin.kernels.cpu.row_intrinsics import count_excess
from pagekin.kernels.cpu.union_find import find, unite
from pagekin.kernels.pages import PageArrays

JOIN, COUNT, REACH = range(3)
LARGE_GROUP = 128
TRIES_BEFORE_DEFERRING = 4
EXACT_PIVOTS_FROM = 16  # Pairs, from which one exact overlap costs less than their bitset tests.


class Sweep(NamedTuple):
    mode: int
    queries: Groups
    targets: Groups
    group_index: GroupIndex
    spans: Int64s  # [queries, 2]: the targets that each query is to meet.
    own: Int64s  # [queries]: for COUNT, the target with the same pivot.
    values: Int64s  # [targets]: for COUNT their weights, for REACH their labels.
    enough: int
    parents: Int32s  # [pages]: for JOIN.
    results: Int64s  # [pages]: for COUNT the weight so far, for REACH the least label so far.


@kernel
def sweep(context: Context, job: Sweep, tasks: Int64s, probe: Probe, scratch: Scratch) -> list[int]:
    """Run `tasks`, each (query, stripe, stripes). A stripe is a share of the query's targets.

    Returns, flattened, the pairs of large groups that JOIN leaves to a better method.
    """
    deferred = [wide(0)]
    deferred.pop()
    queries, targets = job.queries, job.targets
    for task in range(len(tasks)):
        query, stripe, stripes = tasks[task, 0], tasks[task, 1], tasks[task, 2]
        if job.mode == COUNT and _visit(
            context, job, query, job.own[query], queries.most[query, SIZE], scratch
        ):
            continue
        start, stop = job.spans[query, 0], job.spans[query, 1]
        count = find_candidates(queries, query, targets, job.group_index, (start, stop), context.rule, probe)
        pages_left, weight_left = targets.offsets[stop] - targets.offsets[start], 0
        for target in probe.found[:count]:
            pages_left -= targets.offsets[target + 1] - targets.offsets[target]
            weight_left += job.values[target]
        if stripe == 0:
            scratch.work[BY_INDEX] += pages_left * (queries.offsets[query + 1] - queries.offsets[query])
        if count == 0 or (job.mode == COUNT and weight_left + job.values[job.own[query]] < job.enough):
            continue
        union = queries.union_items[queries.union_offsets[query] : queries.union_offsets[query + 1]]
        for item in union:
            scratch.marks[item] = IN_GROUP
        for at in range(stripe, count, stripes):
            target, overlap = wide(probe.found[at]), wide(probe.overlaps[at])
            if job.mode != JOIN:
                if target != job.own[query] and _visit(context, job, query, target, overlap, scratch):
                    break
            elif _is_joined(job, query, target):
                continue
            elif not _join(context, job, query, target, overlap, scratch):
                deferred.append(query)
                deferred.append(target)
        for item in union:
            scratch.marks[item] = 0
    return deferred


@kernel
def link_families(context: Context, job: Sweep, start: int, stop: int, probe: Probe, scratch: Scratch) -> int:
    """Unite the groups `start:stop` with all that no bound parts from them. Returns the pairs compared."""
    groups, compared = job.queries, 0
    for query in range(start, stop):
        span = job.spans[query, 0], job.spans[query, 1]
        for at in range(find_candidates(groups, query, groups, job.group_index, span, context.rule, probe)):
            target, overlap = wide(probe.found[at]), wide(probe.overlaps[at])
            if not _is_joined(job, query, target):
                compared += 1
                if _groups_may_reach(context, job, query, target, overlap, scratch) and _members_may_reach(
                    context, groups, query, target, scratch
                ):
                    unite(job.parents, wide(groups.pivots[query]), wide(groups.pivots[target]))
    return compared


@inline
def _members_may_reach(context: Context, groups: Groups, query: int, target: int, scratch: Scratch) -> bool:
    """Small groups' members are told apart by their bitsets."""
    ours = groups.members[groups.offsets[query] : groups.offsets[query + 1]]
    theirs = groups.members[groups.offsets[target] : groups.offsets[target + 1]]
    if len(ours) * len(theirs) >= EXACT_PIVOTS_FROM:
        return True
    for a in ours:
        for b in theirs:
            if may_reach(context.pages, wide(a), wide(b), context.rule, scratch.work):
                return True
    return False


@inline
def _groups_may_reach(
    context: Context, job: Sweep, query: int, target: int, overlap: int, scratch: Scratch
) -> bool:
    pages, rule, queries, targets = context.pages, context.rule, job.queries, job.targets
    pairs = queries.offsets[query + 1] - queries.offsets[query]
    pairs *= targets.offsets[target + 1] - targets.offsets[target]
    if pairs == 1:
        return True
    least, most, low, high = (
        queries.least[query],
        queries.most[query],
        targets.least[target],
        targets.most[target],
    )
    tags_apart = sets_apart = 0
    if most[LENGTH]:
        tags_apart += count_excess(queries.least_counts, query, targets.most_counts, target)
        tags_apart += count_excess(targets.least_counts, target, queries.most_counts, query)
    if pairs >= EXACT_PIVOTS_FROM:
        a, b = wide(queries.pivots[query]), wide(targets.pivots[target])
        sets_apart = pages.set_sizes[a] + pages.set_sizes[b] - 2 * overlap_of(pages, a, b, scratch.marks)
        sets_apart -= most[SET_RADIUS] + high[SET_RADIUS]
    structure = structure_bound(tags_apart, least[LENGTH], most[LENGTH], low[LENGTH], high[LENGTH])
    jaccard = jaccard_bound(overlap, sets_apart, least[SIZE], most[SIZE], low[SIZE], high[SIZE])
    if rule.weight * structure + (1 - rule.weight) * jaccard < rule.floor:
        scratch.work[BY_GROUP] += pairs
        return False
    return True


@inline
def _is_joined(job: Sweep, query: int, target: int) -> bool:
    pivots = job.targets.pivots
    return find(job.parents, wide(pivots[query])) == find(job.parents, wide(pivots[target]))


@inline
def _in_union(pages: PageArrays, page: int, scratch: Scratch) -> int:
    marked = 0
    for item in pages.set_items[pages.set_offsets[page] : pages.set_offsets[page + 1]]:
        marked += scratch.marks[item] * pages.item_weights[item]
    return marked // IN_GROUP


@loop
def _join(context: Context, job: Sweep, query: int, target: int, overlap: int, scratch: Scratch) -> bool:
    """Unite two groups if any pair links them; the query is the larger. False if they are left for later."""
    pages, groups = context.pages, job.queries
    members = groups.members[groups.offsets[target] : groups.offsets[target + 1]]
    anchor = wide(groups.members[groups.offsets[query]])
    if not _groups_may_reach(context, job, query, target, overlap, scratch):
        return True
    tries, has_union = 0, groups.offsets[query + 1] - groups.offsets[query] >= EXACT_PIVOTS_FROM
    for member in members:
        page, most = wide(member), overlap
        if has_union:
            most = _in_union(pages, page, scratch)
        found, tried = meet(context, page, groups, query, most, wide(1), scratch)
        if found:
            unite(job.parents, anchor, page)
        if tried and find(job.parents, anchor) == find(job.parents, page):
            return True
        tries += tried
        if tries == TRIES_BEFORE_DEFERRING and len(members) >= LARGE_GROUP:
            return False
    return True


@loop
def _visit(context: Context, job: Sweep, query: int, target: int, overlap: int, scratch: Scratch) -> bool:
    """Bring the query's results up to date with one target. True if no other target can change them."""
    if not _groups_may_reach(context, job, query, target, overlap, scratch):
        return False
    results, finished = job.results, job.mode == COUNT
    for member in job.queries.members[job.queries.offsets[query] : job.queries.offsets[query + 1]]:
        page = wide(member)
        wanted = wide(job.enough - results[page] if job.mode == COUNT else job.values[target] < results[page])
        found = meet(context, page, job.targets, target, overlap, wanted, scratch)[0] if wanted > 0 else 0
        if job.mode == COUNT:
            results[page] += found
            finished &= results[page] >= job.enough
        elif found:
            results[page] = job.values[target]
    return finished
